# Writes expected-survey.json. Run in this folder: Rscript expected-survey.R
used <- "survey"
source("record.R")
rows <- transform(read.csv("gbsg.csv"), region = pid %% 7, psu = pid %% 3, w = (1 + pid %% 11) * (1 + 2 * meno))
design <- svydesign(~psu, strata = ~region, weights = ~w, nest = TRUE, data = rows)
logistic <- function(formula) svyglm(formula, design, family = quasibinomial(), control = glm.control(1e-13, 100))
arm <- function(fit, design) list(
  "coefficients/hormon/estimate" = coef(fit)[["hormon"]], "coefficients/hormon/se" = sqrt(vcov(fit)["hormon", "hormon"]),
  "coefficients/hormon/df" = degf(design)
)
outcome <- logistic(status ~ hormon + nodes + age)
expect("sample", "primary", "Logistic regression in a survey", "survey::svyglm", arm(outcome, design))
older <- subset(design, age > 60)
expect("sample", "domain", "Cox regression in a domain", "survey::svycoxph",
       arm(svycoxph(Surv(rfstime, status) ~ hormon + nodes + age, older), older))

e <- c(fitted(logistic(hormon ~ nodes + age)))
difference <- function(tilt, predicted = function(a) 0 * e) {
  weight <- rows$w * tilt / ifelse(rows$hormon == 1, e, 1 - e)
  risk <- function(a) weighted.mean(predicted(a), rows$w) + weighted.mean(rows$status - predicted(a), weight * (rows$hormon == a))
  list("effects/contrasts/1 - 0/estimate" = risk(1) - risk(0))
}
under <- function(a) plogis(drop(cbind(1, a, rows$nodes, rows$age) %*% coef(outcome)))
expect("sample", "primary", "A doubly robust risk difference", "survey::svyglm and algebra", difference(1, under))
expect("sample", "treated", "Weighting to the treated", "survey::svyglm and algebra", difference(e))
expect("sample", "overlap", "Overlap weights", "survey::svyglm and algebra", difference(e * (1 - e)))

write_cases("expected-survey.json")
