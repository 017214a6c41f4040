# Writes expected-cohorts.json. Run in this folder: Rscript expected-cohorts.R
used <- c("survival", "cmprsk")
source("record.R")

breast <- transform(read.csv("gbsg.csv"), cause = status * (1 + (grade == 3)))
hormon <- function(estimates, covariance) {
  list("coefficients/hormon/estimate" = estimates[1], "coefficients/hormon/se" = sqrt(covariance[1, 1]))
}
fit <- coxph(Surv(age, age + rfstime / 365.25, status) ~ hormon + nodes, breast)
expect("breast", "entry", "Cox regression with delayed entry", "survival::coxph", hormon(coef(fit), vcov(fit)))

fit <- crr(breast$rfstime, breast$cause, breast[c("hormon", "nodes", "age", "size")], gtol = 1e-11, maxiter = 50)
expect("breast", "fine-gray", "Fine-Gray regression", "cmprsk::crr", hormon(fit$coef, fit$var))

curves <- cuminc(breast$rfstime, breast$cause, breast$hormon)
at <- timepoints(curves, 1500)
expect("breast", "gray", "Cumulative incidence and Gray's test", "cmprsk::cuminc", list(
  "effects/means/1/estimate" = at$est[2], "effects/means/1/se" = sqrt(at$var[2]),
  "effects/contrasts/1 - 0/test/statistic" = curves$Tests[1, 1]
))

fit <- clogit(status ~ hormon + nodes + strata(age), breast, method = "exact")
expect("breast", "matched", "Exact conditional logistic regression", "survival::clogit", hormon(coef(fit), vcov(fit)))

write_cases("expected-cohorts.json")
