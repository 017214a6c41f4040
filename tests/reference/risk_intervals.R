# The 95% limits of the first five rows' risks. Run from the repository's root.
library(survival)
birthwt <- read.csv("analysis_plans/data/birthwt.csv")
link <- predict(
  glm(low ~ age + lwt + race, binomial, birthwt, control = list(epsilon = 1e-14)), birthwt[1:5, ],
  se.fit = TRUE
)
gbsg <- read.csv("analysis_plans/data/gbsg.csv")
cox <- coxph(Surv(rfstime, status) ~ age + nodes + hormon + strata(meno), gbsg, ties = "breslow")
curves <- summary(survfit(cox, gbsg[1:5, ], conf.type = "log-log"), times = 1500)
jsonlite::write_json(
  list(
    birthwt = unname(plogis(link$fit + outer(link$se.fit, qnorm(c(0.025, 0.975))))),
    gbsg = cbind(1 - curves$upper, 1 - curves$lower)
  ),
  "tests/reference/risk_intervals.json",
  digits = NA
)
