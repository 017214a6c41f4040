# Writes expected-clustered.json. Run in this folder: Rscript expected-clustered.R
used <- c("lme4", "pbkrtest", "geepack")
source("record.R")
rows <- transform(subset(read.csv("epil.csv"), period <= 2 + subject %% 3), many = 1 * (y > 4), level = log(y + 1),
                  x = log(base / 4), visit = factor(period))
arm <- function(estimates, covariance) list(
  "coefficients/trt[progabide]/estimate" = estimates[[2]], "coefficients/trt[progabide]/se" = sqrt(covariance[2, 2])
)
by_quadrature <- function(formula, family) {
  tight <- glmerControl("bobyqa", tolPwrss = 1e-12, optCtrl = list(rhoend = 1e-10))
  fit <- glmer(formula, rows, family, nAGQ = 50, control = tight)
  c(arm(fixef(fit), vcov(fit)), list("fit/cluster_sd" = getME(fit, "theta")))
}
expect("seizures", "primary", "Logistic regression with a random intercept", "lme4::glmer",
       by_quadrature(many ~ trt + x + visit + (1 | subject), binomial), 1e-3)
expect("seizures", "counts", "Poisson regression with a random intercept", "lme4::glmer",
       by_quadrature(y ~ trt + x + visit + (1 | subject), poisson), 1e-3)
fit <- lmer(level ~ trt + x + visit + (1 | subject), rows, control = lmerControl("bobyqa", optCtrl = list(rhoend = 1e-10)))
expect("seizures", "linear", "A random intercept by REML, with Kenward-Roger", "lme4 and pbkrtest", c(
  arm(fixef(fit), vcovAdj(fit)),
  list("coefficients/trt[progabide]/df" = Lb_ddf(diag(6)[2, , drop = FALSE], vcov(fit), vcovAdj(fit)))
), 1e-5)
for (structure in c("exchangeable", "ar1", "unstructured")) {
  fit <- geeglm(many ~ trt + x + visit, binomial, rows, id = subject, waves = period, corstr = structure,
                control = geese.control(epsilon = 1e-12, maxit = 200))
  expect("seizures", structure, paste("Estimating equations,", structure), "geepack", arm(coef(fit), vcov(fit)), 1e-5)
}

write_cases("expected-clustered.json")
