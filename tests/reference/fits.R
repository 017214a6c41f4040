# Writes tests/reference/fits.json. Run from the repository's root: Rscript tests/reference/fits.R
suppressMessages({library(survival); library(MASS); library(sandwich); library(jsonlite)})
birthwt <- read.csv("analysis_plans/data/birthwt.csv")
gbsg <- transform(read.csv("analysis_plans/data/gbsg.csv"), months = ceiling(rfstime / 30))
birthwt <- transform(birthwt, group = factor(pmin(ftv, 2)), band = ordered(findInterval(bwt, c(2500, 3000, 3500))))
tight <- glm.control(1e-13, 100)
se <- function(covariance) unname(sqrt(diag(covariance)))

regression <- function(fit) {
  linear <- !inherits(fit, "glm")
  tests <- drop1(fit, test = if (linear) "F" else "LRT")[-1, ]
  list(
    estimate = unname(coef(fit)), se = se(vcov(fit)), p = unname(coef(summary(fit))[, 4]),
    ci_low = unname(if (linear) confint(fit) else confint.default(fit))[, 1], loglik = c(logLik(fit)),
    term_p = tests[[ncol(tests)]], robust = se(vcovHC(fit, "HC3")),
    cluster = se(vcovCL(fit, birthwt$age, type = if (linear) "HC1" else "HC0")),
    cooks = max(cooks.distance(fit)), leverage = max(hatvalues(fit)), aic = AIC(fit)
  )
}

cox <- function(ties) {
  formula <- Surv(months, status) ~ hormon + nodes + factor(grade) + strata(meno)
  fit <- coxph(formula, gbsg, ties = ties, model = TRUE, control = coxph.control(eps = 1e-11))
  zph <- cox.zph(fit)
  curves <- survfit(fit, data.frame(hormon = 0, nodes = 3, grade = 2, meno = 1))
  list(
    estimate = unname(coef(fit)), se = se(vcov(fit)), p = unname(coef(summary(fit))[, 5]),
    ci_low = unname(confint(fit)[, 1]), loglik = fit$loglik[2], aic = AIC(fit),
    term_p = sapply(c("hormon", "nodes", "factor(grade)"), USE.NAMES = FALSE, function(term) {
      less <- coxph(update(formula, paste(". ~ . -", term)), gbsg, ties = ties)
      pchisq(2 * (fit$loglik[2] - less$loglik[2]), length(coef(fit)) - length(coef(less)), lower.tail = FALSE)
    }),
    robust = se(vcov(coxph(formula, gbsg, ties = ties, robust = TRUE))),
    cluster = se(vcov(coxph(formula, gbsg, ties = ties, cluster = age))),
    zph = unname(zph$table[, 1]), schoenfeld = unname(apply(zph$y, 2, max)),
    martingale = range(resid(fit)), deviance = range(resid(fit, "deviance")),
    risk = 1 - summary(curves, times = 36)$surv
  )
}

counts <- glm.nb(nodes ~ hormon + age + factor(grade), gbsg, control = tight)
ordinal <- polr(band ~ smoke + age + group, birthwt, Hess = TRUE, control = list(reltol = 1e-15))
order <- c(5:7, 1:4)
km <- survfit(Surv(months, status) ~ 1, gbsg, conf.type = "log-log")
at <- summary(km, times = c(12, 60))
samples <- list(plain = birthwt$lwt, small = birthwt$lwt[1:40], ties = gbsg$nodes, heap = gbsg$pgr,
                half_tied = pmax(birthwt$lwt, 125) + (birthwt$lwt == 130) * -4, few = birthwt$ftv)

write_json(digits = NA, auto_unbox = TRUE, path = "tests/reference/fits.json", list(
  linear = regression(lm(bwt ~ smoke + lwt + group, birthwt)),
  logistic = regression(glm(low ~ smoke + lwt + group, binomial, birthwt, control = tight)),
  poisson = regression(glm(ptl ~ smoke + lwt + group, poisson, birthwt, control = tight)),
  efron = cox("efron"), breslow = cox("breslow"),
  negative_binomial = list(estimate = unname(coef(counts)), theta = counts$theta, loglik = c(logLik(counts)),
                           robust = se(vcovHC(counts, "HC3"))),
  ordinal = list(estimate = unname(c(ordinal$zeta, coef(ordinal))), se = se(vcov(ordinal))[order],
                 robust = se(sandwich(ordinal))[order], loglik = c(logLik(ordinal))),
  gvif = unname(car::vif(lm(bwt ~ smoke + lwt + group, birthwt))[, 1]),
  kaplan_meier = list(survival = at$surv, low = at$lower, high = at$upper, median = unname(summary(km)$table[7:8])),
  knots = lapply(samples, function(x) lapply(3:5, function(count) {
    suppressWarnings(Hmisc::rcspline.eval(x, nk = count, knots.only = TRUE))
  }))
))
