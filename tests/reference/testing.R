# Testing strategies, equivalence, interim looks and power. Run from the repository's root:
#   Rscript tests/reference/testing.R
suppressMessages({library(jsonlite); library(mvtnorm); library(rpact); library(emmeans)})
set.seed(1)
out <- list()

p <- c(0.011, 0.04, 0.03, 0.005, 0.2, 0.04)
out$adjusted <- c(list(p = p), sapply(c("holm", "bonferroni", "hochberg"), p.adjust, p = p, simplify = FALSE))

greatest <- function(correlations, df, value, two_sided) {
  k <- nrow(correlations)
  inside <- pmvt(rep(if (two_sided) -value else -Inf, k), rep(value, k), df = df, corr = correlations,
                 algorithm = GenzBretz(maxpts = 1e6, abseps = 2e-6))
  list(correlations = correlations, df = df, value = value, two_sided = two_sided, p = 1 - inside[1])
}
equal <- function(k) 0.5 + diag(0.5, k)
mixed <- matrix(c(1, 0.8, -0.3, 0.8, 1, 0.1, -0.3, 0.1, 1), 3)
pairwise <- matrix(c(1, 0.5, -0.5, 0.5, 1, 0.5, -0.5, 0.5, 1), 3)  # singular
out$greatest <- list(
  greatest(equal(2), 12, 2.5, TRUE), greatest(equal(5), 40, 2.3, FALSE), greatest(equal(8), 0, 2.7, TRUE),
  greatest(mixed, 7, 3, TRUE), greatest(mixed, 0, -0.4, FALSE), greatest(pairwise, 20, 2.4, TRUE))

births <- read.csv("analysis_plans/data/birthwt.csv")
births$race <- factor(births$race, c("black", "other", "white"))
dunnett <- contrast(emmeans(lm(bwt ~ race + lwt + smoke, births), "race"), "trt.vs.ctrl", adjust = "mvt")
out$dunnett <- list(p = summary(dunnett)$p.value, low = confint(dunnett)$lower.CL, high = confint(dunnett)$upper.CL)
tost <- function(mu, side) t.test(bwt ~ I(1 - smoke), births, mu = mu, alternative = side, var.equal = TRUE)$p.value
out$equivalence <- list(lower = tost(-500, "greater"), upper = tost(100, "less"),
                        interval = c(t.test(bwt ~ I(1 - smoke), births, conf.level = 0.9, var.equal = TRUE)$conf.int))

design <- function(information, spending, alpha = 0.025, tails = 1, ...) {
  type <- c(obrien_fleming = "asOF", pocock = "asP")[[spending]]
  getDesignGroupSequential(informationRates = information, typeOfDesign = type, alpha = alpha, sided = tails, ...)
}
looks <- function(information, spending, alpha, tails) {
  found <- design(information, spending, alpha, tails)
  list(information = information, spending = spending, alpha = alpha, tails = tails, z = found$criticalValues,
       spent = found$alphaSpent)
}
out$boundaries <- list(
  looks(c(0.5, 0.75, 1), "obrien_fleming", 0.025, 1), looks(1:5 / 5, "obrien_fleming", 0.05, 2),
  looks(c(0.1, 0.35, 0.9, 0.95, 1), "pocock", 0.05, 2), looks(c(0.3, 1), "pocock", 0.1, 1))
# Planned at 0.5 and 1; taken at 0.6 and 1.15.
spent <- design(c(0.6, 1), "obrien_fleming")$alphaSpent
out$overrun <- getDesignGroupSequential(informationRates = c(0.6 / 1.15, 1), typeOfDesign = "asUser",
                                        userAlphaSpending = spent, alpha = 0.025)$criticalValues
# The second of three looks, which rpact takes as two stages of equal size.
stages <- getDataset(n1 = c(1e4, 1e4), n2 = c(1e4, 1e4), means1 = c(0.02, 0.025), means2 = c(0, 0),
                     stDevs1 = c(1, 1), stDevs2 = c(1, 1))
second <- getStageResults(design(1:3 / 3, "obrien_fleming"), stages, normalApproximation = TRUE)
out$repeated <- list(p = second$overallPValues[2], repeated = getRepeatedPValues(second)[2])

size <- function(plan, inference, treated, controls, ...) list(plan = plan, inference = inference, treated = treated, controls = controls, ...)
by_rpact <- function(plan, inference, found, ...) size(plan, inference, found$maxNumberOfSubjects1, found$maxNumberOfSubjects2, ...)
two <- setNames(list(), character())
margin <- function(sides, value, measure) list(alpha = 0.025, sides = sides, margin = list(value = value, measure = measure, contrast = c("1", "0")))
fixed <- function(plan, inference, found, ...) size(plan, inference, found$nFixed1, found$nFixed2, ...)
n_t <- power.t.test(delta = 8, sd = 15, power = 0.8, tol = 1e-9)$n
n_p <- power.prop.test(p1 = 0.2, p2 = 0.3, power = 0.9, tol = 1e-9)$n
survival <- getSampleSizeSurvival(alpha = 0.025, beta = 0.1, hazardRatio = 0.7, median2 = 12, accrualTime = c(0, 18),
                                  followUpTime = 10, allocationRatioPlanned = 2)
counts <- getSampleSizeCounts(alpha = 0.025, beta = 0.2, lambda1 = 0.9, lambda2 = 1.2, overdispersion = 0.6, fixedExposureTime = 2)
out$sizes <- list(
  size(list(power = 0.8, difference = 8, sd = 15), two, n_t, n_t),
  size(list(power = 0.9, risks = c(0.2, 0.3)), two, n_p, n_p),
  fixed(list(power = 0.9, difference = 0.5, sd = 10, ratio = 2), margin("greater", -3, "mean_difference"),
        getSampleSizeMeans(alpha = 0.025, beta = 0.1, alternative = 0.5, thetaH0 = -3, stDev = 10, allocationRatioPlanned = 2)),
  fixed(list(power = 0.8, risks = c(0.78, 0.8), ratio = 2), margin("greater", -0.1, "risk_difference"),
        getSampleSizeRates(alpha = 0.025, beta = 0.2, pi1 = 0.78, pi2 = 0.8, thetaH0 = -0.1, allocationRatioPlanned = 2)),
  fixed(list(power = 0.8, risks = c(0.1, 0.1)), margin("less", 1.5, "risk_ratio"),
        getSampleSizeRates(alpha = 0.025, beta = 0.2, pi1 = 0.1, pi2 = 0.1, thetaH0 = 1.5, riskRatio = TRUE)),
  fixed(list(power = 0.8, rates = c(0.9, 1.2), dispersion = 0.6, follow_up = 2), two, counts),
  fixed(list(power = 0.9, hazard_ratio = 0.7, control_median = 12, accrual = 18, follow_up = 10, ratio = 2), two,
        survival, events = survival$eventsFixed),
  by_rpact(list(power = 0.9, difference = 4, sd = 15),
           list(alpha = 0.025, sides = "greater", interim = list(information = c(0.4, 0.7, 1), spending = "pocock")),
           getSampleSizeMeans(design(c(0.4, 0.7, 1), "pocock", beta = 0.1), alternative = 4, stDev = 15)))
out$power <- list(means = power.t.test(n = 40, delta = 8, sd = 15)$power, risks = power.prop.test(n = 200, p1 = 0.2, p2 = 0.3)$power)
# Both one-sided t tests reject, for 20 in each arm, a difference of 1, an SD of 5 and margins of -4 and 5.
se <- 5 * sqrt(2 / 20)
both <- function(v) dchisq(v, 38) * pmax(pnorm(4 / se - qt(0.95, 38) * sqrt(v / 38)) - pnorm(-5 / se + qt(0.95, 38) * sqrt(v / 38)), 0)
out$power$equivalence <- integrate(both, 0, 200, rel.tol = 1e-10)$value

write_json(out, "tests/reference/testing.json", digits = NA, auto_unbox = TRUE)
