# Answers for tests/effects. From the repository's root: Rscript tests/reference/effects.R
# Marginal effects get the infinitesimal jackknife: each row's case weight is nudged and everything is refitted by R's
# own functions, so that no formula for an influence function is shared with prespec.
suppressMessages({library(MASS); library(survival); library(emmeans); library(sandwich); library(nnet); library(jsonlite)})
options(warn = -1)
tight <- glm.control(1e-14, 200)

births <- transform(read.csv("analysis_plans/data/birthwt.csv"), race = factor(race), centre = age %% 12)
colon <- transform(read.csv("analysis_plans/data/colon.csv"), rx = factor(rx, c("Obs", "Lev", "Lev+5FU")),
                   differ = factor(differ), months = ceiling(time / 30))
few <- subset(colon, id <= 150)

table_of <- function(grid) unname(as.matrix(as.data.frame(grid)[c(intersect(c("emmean", "estimate"), names(as.data.frame(grid))), "SE")]))
least_squares <- function(fit, exposure, ...) {
  means <- emmeans(fit, exposure, weights = "proportional", ...)
  contrasts <- contrast(means, "trt.vs.ctrl", adjust = "none")
  list(means = table_of(means), contrasts = table_of(contrasts), p = summary(contrasts)$p.value)
}

jackknife <- function(data, estimator, cluster = seq_len(nrow(data))) {
  step <- 1e-3
  pulls <- sapply(unique(cluster), function(one) {
    (estimator(transform(data, w = 1 + step * (cluster == one))) -
       estimator(transform(data, w = 1 - step * (cluster == one)))) / (2 * step)
  })
  estimate <- estimator(transform(data, w = 1))
  pulls <- matrix(pulls, length(estimate))
  unname(cbind(estimate, sqrt(rowSums(pulls^2) * ncol(pulls) / (ncol(pulls) - 1))))
}
with_differences <- function(means) c(means, means[-1] - means[1])
with_ratios <- function(risks) c(with_differences(risks), log(risks[2] / risks[1]), diff(qlogis(risks[1:2])))
averaged <- function(fit, d, size = d$w) {
  sapply(0:1, function(a) sum(d$w * predict(fit, transform(d, smoke = a), type = "response")) / sum(size))
}
stabilised <- function(d, arm, chance) d$w * ave(d$w, arm, FUN = sum) / sum(d$w) / chance
two_arm_weights <- function(d, formula = smoke ~ age + race + lwt) {
  arm <- d[[all.vars(formula)[1]]]
  p <- fitted(do.call(glm, list(formula, quasibinomial, d, weights = d$w, control = tight)))
  stabilised(d, arm, ifelse(arm == 1, p, 1 - p))
}
by_arm <- function(y, weights, arm) unname(tapply(y * weights, arm, sum) / tapply(weights, arm, sum))
standardised_risks <- function(d) with_ratios(averaged(glm(low ~ smoke * lwt + race, quasibinomial, d, w, control = tight), d))
cox_risks <- function(d, ties, horizon) {
  fit <- coxph(Surv(months, status) ~ rx + age + strata(sex), d, weights = w, ties = ties, robust = FALSE, model = TRUE,
               control = coxph.control(eps = 1e-11))
  curves <- summary(survfit(fit, data.frame(rx = "Obs", age = 0), se.fit = FALSE), times = horizon)
  baseline <- -log(as.vector(curves$surv))[d$sex + 1]
  sapply(c(0, coef(fit)[1:2]), function(b) weighted.mean(1 - exp(-baseline * exp(b + coef(fit)[3] * d$age)), d$w))
}
# nnet stops too early for derivatives, so the multinomial model is fitted by reweighted least squares and checked below.
three_arm_weights <- function(d) {
  long <- merge(transform(d, row = factor(seq_len(nrow(d)))), data.frame(option = levels(d$rx)))
  X <- with(long, cbind(option == "Lev", option == "Lev+5FU"))
  X <- cbind(X, X * (long$age - 60) / 10, X * long$node4)
  chosen <- long$option == long$rx
  b <- numeric(ncol(X))
  for (iteration in 1:12) {
    odds <- drop(exp(X %*% b))
    b <- lm.wfit(X - rowsum(X * odds, long$row)[long$row, ] / ave(odds, long$row, FUN = sum),
                 chosen / (odds / ave(odds, long$row, FUN = sum)) - 1, long$w * odds / ave(odds, long$row, FUN = sum))$coef + b
  }
  odds <- drop(exp(X %*% b))
  stabilised(d, d$rx, (odds / ave(odds, long$row, FUN = sum))[chosen][order(long$row[chosen])])
}
nnet_chances <- fitted(multinom(rx ~ age + node4, few, trace = FALSE, reltol = 1e-14))[cbind(seq_len(nrow(few)), few$rx)]
stopifnot(all.equal(three_arm_weights(transform(few, w = 1)), stabilised(transform(few, w = 1), few$rx, nnet_chances),
                    tolerance = 1e-5, check.attributes = FALSE))

subgroups <- function(fit, by) {
  within <- contrast(emmeans(fit, c("rx", by), weights = "proportional"), "trt.vs.ctrl", by = by)
  between <- contrast(within, "trt.vs.ctrl", by = "contrast")
  list(contrasts = table_of(within),
       statistic = sapply(split(seq_len(nrow(between@grid)), between@grid$contrast), function(at) {
         b <- predict(between)[at]
         drop(b %*% solve(vcov(between)[at, at], b))
       }))
}

smoking <- transform(births, smoke = factor(smoke), ui = factor(ui))
curved <- lm(bwt ~ race * lwt + poly(age, 2, raw = TRUE) + smoke * ui + race:smoke, smoking)
plain <- lm(bwt ~ smoke + age, smoking)
weights <- two_arm_weights(transform(births, w = 1))
p <- c(0.01, 0.04, 0.03, 0.005, 0.04, 0.6)

writeLines(toJSON(digits = 12, auto_unbox = TRUE, list(
  conditional = list(
    curved = least_squares(curved, "race"),
    robust = least_squares(curved, "race", vcov. = vcovHC(curved, "HC3")),
    logistic = least_squares(glm(low ~ race + smoke + age, binomial, smoking, control = tight), "race"),
    rate = least_squares(glm(ftv ~ race + smoke + offset(log(age)), poisson, smoking, control = tight), "race", offset = 0),
    cox = least_squares(coxph(Surv(months, status) ~ rx * age + sex, colon), "rx"),
    ordinal = least_squares(polr(factor(pmin(ftv, 2)) ~ race + age, smoking, Hess = TRUE, control = list(reltol = 1e-14)), "race"),
    values = least_squares(curved, "age", at = list(age = c(20, 30)))
  ),
  standardised = list(
    logistic = jackknife(births, standardised_risks),
    clustered = jackknife(births, standardised_risks, births$centre),
    linear = jackknife(births, function(d) with_differences(averaged(lm(bwt ~ smoke * lwt + race, d, weights = w), d))),
    poisson = jackknife(births, function(d) {
      with_differences(averaged(glm(ftv ~ smoke + lwt + offset(log(age)), poisson, d, w, control = tight), d, d$w * d$age))
    }),
    negative_binomial = jackknife(births, function(d) {
      with_differences(averaged(glm.nb(ftv ~ smoke + lwt, d, w, control = glm.control(1e-12, 200)), d))
    }),
    breslow = jackknife(few, function(d) with_differences(cox_risks(d, "breslow", 60))),
    efron = jackknife(few, function(d) with_differences(cox_risks(d, "efron", 60))),
    subgroups = jackknife(births, function(d) {
      fit <- glm(low ~ smoke * ui + lwt, quasibinomial, d, w, control = tight)
      differences <- sapply(0:1, function(level) diff(averaged(fit, subset(d, ui == level))))
      c(differences, diff(differences))
    })
  ),
  weighted = list(
    linear = jackknife(births, function(d) with_differences(by_arm(d$bwt, two_arm_weights(d), d$smoke))),
    clustered = jackknife(births, function(d) with_ratios(by_arm(d$low, two_arm_weights(d), d$smoke)), births$centre),
    rate = jackknife(births, function(d) with_differences(by_arm(d$ftv / d$age, d$age * two_arm_weights(d), d$smoke))),
    ordinal = jackknife(births, function(d) {
      coef(polr(factor(pmin(ftv, 2)) ~ smoke, d, weights = two_arm_weights(d), control = list(reltol = 1e-16)))
    }, births$centre),
    hazard = jackknife(few, function(d) {
      coef(coxph(Surv(months, status) ~ rx, d, weights = three_arm_weights(d), control = coxph.control(eps = 1e-11)))
    }),
    risks = jackknife(few, function(d) {
      with_differences(1 - summary(survfit(Surv(months, status) ~ rx, d, weights = three_arm_weights(d)), times = 60)$surv)
    }),
    effective_n = unname(tapply(weights, births$smoke, function(w) sum(w)^2 / sum(w^2))),
    greatest = max(weights),
    lwt_balance = abs(c(diff(by_arm(births$lwt, rep(1, nrow(births)), births$smoke)), diff(by_arm(births$lwt, weights, births$smoke)))) /
      sqrt(mean(tapply(births$lwt, births$smoke, var)))
  ),
  crude = list(
    hazard = unname(summary(coxph(Surv(months, status) ~ rx, colon))$coefficients[, c(1, 3)]),
    risks = 1 - summary(survfit(Surv(months, status) ~ rx, colon), times = 60)$surv
  ),
  subgroups = list(
    added = subgroups(coxph(Surv(months, status) ~ rx * differ + age + strata(sex), colon), "differ"),
    stratum = unname(summary(coxph(Surv(months, status) ~ rx + rx:sex + age + strata(sex),
                                   transform(colon, rx = model.matrix(~rx)[, -1])))$coefficients[4:5, 5])
  ),
  one_sided = list(
    less = test(pairs(emmeans(plain, "smoke"), reverse = TRUE), side = "<")$p.value,
    margin = test(pairs(emmeans(plain, "smoke"), reverse = TRUE), side = ">", null = -500)$p.value,
    limits = unname(confint(plain, "smoke1", 0.95)[1, ])
  ),
  adjusted = list(p = p, holm = p.adjust(p, "holm"), bonferroni = p.adjust(p, "bonferroni"))
)), "tests/reference/effects.json")
