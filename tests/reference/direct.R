# Answers for tests/effects/test_direct.py. From the repository's root: Rscript tests/reference/direct.R
suppressMessages({library(survival); library(coin); library(emmeans); library(jsonlite)})

colon <- transform(read.csv("analysis_plans/data/colon.csv"), months = ceiling(time / 30), site = factor(extent))
colon$rx <- factor(colon$rx, c("Obs", "Lev", "Lev+5FU"))
two <- transform(subset(colon, rx != "Lev"), rx = factor(rx, c("Lev+5FU", "Obs")))
tables <- with(two, table(rx, factor(status, 1:0), site))
whole <- margin.table(tables, 1:2)

# Miettinen and Nurminen's stratified interval, with the restricted risks found by search and not by their formulas.
score_limits <- function(first_risk, slope, range) {
  x1 <- tables[1, 1, ]; x0 <- tables[2, 1, ]; n1 <- colSums(tables[1, , ]); n0 <- colSums(tables[2, , ])
  z <- function(effect) {
    p0 <- sapply(seq_along(x1), function(h) optimize(function(p) {
      p1 <- first_risk(p, effect)
      if (p1 <= 0 || p1 >= 1) -1e9 * (1 + abs(p1)) else dbinom(x1[h], n1[h], p1, TRUE) + dbinom(x0[h], n0[h], p, TRUE)
    }, c(0, 1), maximum = TRUE, tol = 1e-12)$maximum)
    p1 <- first_risk(p0, effect); w <- n1 * n0 / (n1 + n0)
    variance <- (p1 * (1 - p1) / n1 + slope(effect)^2 * p0 * (1 - p0) / n0) * (n1 + n0) / (n1 + n0 - 1)
    sum(w * (x1 / n1 - first_risk(x0 / n0, effect))) / sqrt(sum(w^2 * variance))
  }
  sapply(qnorm(c(0.975, 0.025)), function(target) uniroot(function(e) z(e) - target, range, tol = 1e-12)$root)
}
sides <- function(test) sapply(c("two.sided", "less", "greater"), function(side) test(side)$p.value, USE.NAMES = FALSE)
cmh <- mantelhaen.test(tables, correct = FALSE)
shift <- wilcox.test(time ~ rx, two, exact = FALSE, correct = FALSE, conf.int = TRUE, tol.root = 1e-9)
van_elteren <- function(by) {
  two$score <- ave(two$time - by * (two$rx != "Obs"), two$site, FUN = function(y) rank(y) / (length(y) + 1))
  as.numeric(statistic(independence_test(score ~ rx | site, two)))
}
curves <- survfit(Surv(months, status) ~ rx, colon, conf.type = "log-log")
at <- summary(curves, times = c(12, 60))
restricted <- function(fit) unname(summary(fit, rmean = 60)$table[, c("rmean", "se(rmean)")])
within_sex <- survfit(Surv(months, status) ~ rx + sex, two)
means <- as.data.frame(emmeans(lm(age ~ rx * factor(sex) + site + nodes, colon), "rx", weights = "equal"))

writeLines(toJSON(digits = 12, auto_unbox = TRUE, na = "null", list(
  cmh = list(statistic = unname(cmh$statistic), p = sides(function(s) mantelhaen.test(tables, alternative = s, correct = FALSE))),
  odds_ratio = log(unname(c(cmh$estimate, cmh$conf.int))),
  risk_difference = score_limits(function(p, e) p + e, function(e) 1, c(-0.3, 0.1)),
  risk_ratio = score_limits(function(p, e) p * exp(e), exp, c(-0.7, 0.1)),
  fisher = sides(function(s) fisher.test(whole, alternative = s)),
  exact_in_strata = sides(function(s) mantelhaen.test(tables, alternative = s, exact = TRUE)),
  clopper_pearson = as.vector(binom.test(whole[2, ])$conf.int),
  rank_sum = wilcox.test(age ~ rx, two, exact = FALSE, correct = FALSE)$p.value,
  location_shift = c(median(with(two, outer(time[rx != "Obs"], time[rx == "Obs"], "-"))), shift$conf.int),
  van_elteren = list(statistic = van_elteren(0)^2, shift = sapply(qnorm(c(0.5, 0.975, 0.025)), function(target) {
    uniroot(function(by) van_elteren(by) - target, c(-100, 600), tol = 1e-6)$root
  })),
  log_rank = c(survdiff(Surv(months, status) ~ rx, two)$chisq, survdiff(Surv(months, status) ~ rx + strata(site), two)$chisq),
  quartiles = lapply(quantile(curves), unname),
  landmarks = cbind(at$surv, at$std.err, at$lower, at$upper, at$n.risk),
  restricted_means = restricted(curves),
  restricted_by_sex = cbind(restricted(within_sex), within_sex$n),
  equal_weights = cbind(means$emmean, means$SE)
)), "tests/reference/direct.json")
