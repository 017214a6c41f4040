# Answers for tests/resampling. Run from the repository's root: Rscript tests/reference/validation.R
suppressMessages({library(rms); library(MASS); library(pROC); library(prodlim); library(metafor); library(jsonlite)})

limits <- function(estimate, margin) list(estimate = estimate, ci_low = estimate - margin, ci_high = estimate + margin)
wald <- function(fit, name) limits(coef(fit)[[name]], qnorm(0.975) * sqrt(vcov(fit)[name, name]))
concordant <- function(fit) limits(fit$concordance, qnorm(0.975) * sqrt(fit$var))
only <- function(estimate) list(estimate = unname(estimate))
ici <- function(x, y) mean(abs(x - approx(lowess(x, y, iter = 0), xout = x, ties = mean)$y))
ratio <- function(estimate, se) lapply(limits(log(estimate), qnorm(0.975) * se), exp)

# Each model is developed on a file's odd rows, and scored in its even ones.
halves <- function(path) {
  rows <- read.csv(path)
  list(odd = rows[c(TRUE, FALSE), ], even = rows[seq(2, nrow(rows), 2), ])
}
means <- function(y, mu) list(
  c_index = concordant(concordance(y ~ round(mu, 9))), rmse = only(sqrt(mean((y - mu)^2))),
  r2 = only(1 - sum((y - mu)^2) / sum((y - mean(y))^2)), ici = only(ici(mu, y))
)
answers <- list()

birth <- halves("analysis_plans/data/birthwt.csv")
y <- birth$even$bwt
mu <- predict(lm(bwt ~ lwt + smoke + ui, birth$odd), birth$even)
t_based <- function(fit, at) limits(coef(fit)[[at]], diff(confint(fit)[at, ])[[1]] / 2)
answers$linear <- c(means(y, mu), list(
  calibration_slope = t_based(lm(y ~ mu), 2), calibration_intercept = t_based(lm(y - mu ~ 1), 1)
))

exactly <- glm.control(epsilon = 1e-13, maxit = 100)
y <- birth$even$low
lp <- predict(glm(low ~ lwt + smoke + ui, binomial, birth$odd, control = exactly), birth$even)
p <- plogis(lp)
by_rms <- val.prob(p, y, pl = FALSE)
delong <- as.numeric(ci.auc(roc(y, p, direction = "<", quiet = TRUE)))
answers$logistic <- list(
  c_index = only(by_rms["C (ROC)"]), auc = list(estimate = delong[2], ci_low = delong[1], ci_high = delong[3]),
  r2 = only(by_rms["R2"]), brier = only(by_rms["Brier"]), ici = only(by_rms["Eavg"]),
  calibration_slope = wald(glm(y ~ lp, binomial, control = exactly), "lp"),
  calibration_intercept = wald(glm(y ~ offset(lp), binomial, control = exactly), "(Intercept)"),
  observed_expected = ratio(mean(y) / mean(p), sqrt((1 - mean(y)) / sum(y))),
  "net_benefit[0.3]" = only(mean(p >= 0.3 & y) - mean(p >= 0.3 & !y) * 0.3 / 0.7)
)

claims <- read.csv("tests/datasets/insurance.csv")
odd <- claims[c(TRUE, FALSE), ]
even <- claims[c(FALSE, TRUE), ]
y <- even$claims
lp <- predict(glm(claims ~ factor(district) + offset(log(holders)), poisson, odd, control = exactly), even)
rate <- lp - log(even$holders)
answers$poisson <- c(means(y, exp(lp)), list(
  calibration_slope = wald(glm(y ~ rate + offset(log(even$holders)), poisson, control = exactly), "rate"),
  calibration_intercept = wald(glm(y ~ offset(lp), poisson, control = exactly), "(Intercept)"),
  observed_expected = only(sum(y) / sum(exp(lp)))
))

school <- halves("tests/datasets/quine.csv")
y <- school$even$Days
lp <- predict(glm.nb(Days ~ Eth + Age, school$odd, control = exactly), school$even)
answers$negative_binomial <- c(means(y, exp(lp)), list(
  calibration_slope = only(coef(glm.nb(y ~ lp, control = exactly))[2]),
  calibration_intercept = only(coef(glm.nb(y ~ offset(lp), control = exactly)))
))

homes <- lapply(halves("tests/datasets/housing.csv"), transform, Sat = ordered(Sat, c("Low", "Medium", "High")))
fit <- lrm(Sat ~ Infl + Type, homes$odd, eps = 1e-10)
y <- as.integer(homes$even$Sat)
lp <- predict(fit, homes$even)
above <- predict(fit, homes$even, type = "fitted")
over_cuts <- function(metric) only(mean(sapply(1:2, function(cut) metric(above[, cut], as.numeric(y > cut)))))
answers$ordinal <- list(
  c_index = concordant(concordance(y ~ lp)), calibration_slope = wald(lrm(y ~ lp, eps = 1e-10), "lp"),
  brier = over_cuts(function(p, y) mean((y - p)^2)), ici = over_cuts(ici),
  calibration_intercept = over_cuts(function(p, y) coef(glm(y ~ offset(qlogis(p)), binomial, control = exactly)))
)

# Months, so that many events tie with each other and with censoring. No time equals the horizon.
cancer <- lapply(halves("analysis_plans/data/gbsg.csv"), transform, months = ceiling(rfstime / 30))
horizon <- 48.5
even <- cancer$even
outcome <- Surv(even$months, even$status)
censoring <- prodlim(Hist(months, status) ~ 1, even, reverse = TRUE)
cases <- (even$months <= horizon & even$status) / predictSurvIndividual(censoring, lag = 1)[rank(even$months, ties = "first")]
controls <- (even$months > horizon) / predict(censoring, times = horizon)
kaplan_meier <- function(kept) 1 - summary(survfit(outcome[kept] ~ 1), times = horizon)$surv

survival_metrics <- function(formula, stratum) {
  fit <- coxph(formula, cancer$odd)
  lp <- predict(fit, even, reference = "zero")
  risk <- 1 - exp(-predict(fit, transform(even, months = horizon), type = "expected"))
  hazard <- log(-log(1 - risk))
  second <- coxph(Surv(pmin(months, horizon), status * (months <= horizon)) ~ rcs(hazard, 3), even)
  smooth <- 1 - as.vector(summary(survfit(second, data.frame(hazard)), times = horizon)$surv)
  observed <- kaplan_meier(TRUE)
  fixed <- coxph(outcome ~ lp + strata(stratum), init = 1, iter.max = 0)$loglik[1]
  ended <- Surv(pmin(even$months, horizon), even$status * (even$months <= horizon))
  null <- coxph(outcome ~ lp + strata(stratum))$loglik[1]
  list(
    c_index = concordant(concordance(outcome ~ lp + strata(stratum), reverse = TRUE)),
    uno_c = concordant(concordance(outcome ~ lp + strata(stratum), reverse = TRUE, timewt = "n/G2", ymax = horizon)),
    auc = only(sum(outer(cases, controls) * (sign(outer(risk, risk, "-")) + 1) / 2) / sum(cases) / sum(controls)),
    r2 = only(expm1(2 * (null - fixed) / nrow(even)) / expm1(2 * null / nrow(even))),
    brier = only(mean(cases * (1 - risk)^2 + controls * risk^2)),
    calibration_slope = wald(coxph(outcome ~ lp + strata(stratum)), "lp"),
    calibration_intercept = only(uniroot(function(a) mean(1 - (1 - risk)^exp(a)) - observed, c(-3, 3), tol = 1e-12)$root),
    observed_expected = ratio(observed / mean(risk), sqrt(1 / sum(cases > 0))),
    ici = only(mean(abs(smooth - risk))),
    ended_at_horizon = list(
      c_index = concordant(concordance(ended ~ lp + strata(stratum), reverse = TRUE)),
      calibration_slope = wald(coxph(ended ~ lp + strata(stratum)), "lp")
    ),
    "net_benefit[0.4]" = only(mean(risk >= 0.4) * (kaplan_meier(risk >= 0.4) - (1 - kaplan_meier(risk >= 0.4)) * 0.4 / 0.6))
  )
}
answers$cox <- survival_metrics(Surv(months, status) ~ size + nodes + grade, rep(1, nrow(even)))
answers$stratified_cox <- survival_metrics(Surv(months, status) ~ size + nodes + grade + strata(hormon), even$hormon)

set.seed(1)
whole <- read.csv("analysis_plans/data/birthwt.csv")
corrected <- rms::validate(lrm(low ~ lwt + smoke + ui, whole, x = TRUE, y = TRUE), B = 5000)[, "index.corrected"]
answers$optimism <- list(c_index = corrected[["Dxy"]] / 2 + 0.5, brier = corrected[["B"]], calibration_slope = corrected[["Slope"]])

# One resample, of a file's first 60 rows twice over and its rows 121 to 189 once, put in place of rms's random ones.
drawn <- c(rep(1:60, 2), 121:189)
resampler <- predab.resample
environment(resampler) <- list2env(list(sample = function(...) drawn), parent = environment(resampler))
assignInNamespace("predab.resample", resampler, "rms")
tested_r2 <- function(fit) rms::validate(fit, B = 2)["R2", "test"]
answers$tested_r2 <- list(
  logistic = tested_r2(lrm(low ~ lwt + smoke + ui, whole, x = TRUE, y = TRUE)),
  cox = tested_r2(cph(Surv(ceiling(rfstime / 30), status) ~ size + nodes + grade, read.csv("analysis_plans/data/gbsg.csv"), x = TRUE, y = TRUE))
)

centres <- data.frame(estimate = c(0.62, 0.71, 0.80, 0.66, 0.74), se = c(0.03, 0.02, 0.025, 0.05, 0.04))
fit <- with(centres, rma(qlogis(estimate), sei = se / (estimate * (1 - estimate)), test = "adhoc", control = list(threshold = 1e-12)))
pooled <- predict(fit, transf = plogis, pi.type = "riley")
answers$random_effects <- list(centres = centres, pooled = list(
  estimate = pooled$pred, ci_low = pooled$ci.lb, ci_high = pooled$ci.ub,
  prediction_low = pooled$pi.lb, prediction_high = pooled$pi.ub, tau = sqrt(fit$tau2)
))

write_json(answers, "tests/reference/validation.json", auto_unbox = TRUE, digits = 10, pretty = TRUE)
