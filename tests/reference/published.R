# Answers for tests/resampling/test_published.py. Run from the repository's root: Rscript tests/reference/published.R
suppressMessages({library(survival); library(pROC); library(jsonlite)})
answers <- list()

birth <- read.csv("analysis_plans/data/birthwt.csv")
lp <- with(birth, 1.2 - 0.02 * lwt + 0.9 * smoke + 1.0 * (race == "black") + 0.6 * (race == "other"))
rival <- with(birth, 0.5 - 0.06 * age + 0.8 * ui)
curves <- lapply(list(lp, rival), function(x) roc(birth$low, round(x, 9), direction = "<", quiet = TRUE))
test <- roc.test(curves[[1]], curves[[2]], paired = TRUE, method = "delong")
squared <- (birth$low - plogis(lp))^2 - (birth$low - plogis(rival))^2
above <- plogis(lp) >= 0.4
wilson <- function(x) c(mean(x), prop.test(sum(x), length(x), correct = FALSE)$conf.int)
answers$logistic <- list(
  c_index = as.numeric(auc(curves[[1]])), calibration_slope = coef(glm(birth$low ~ lp, binomial))[[2]],
  observed_expected = mean(birth$low) / mean(plogis(lp)), delong = as.numeric(test$conf.int),
  brier = c(mean(squared), sd(squared) / sqrt(nrow(birth))),
  accuracy = list(
    sensitivity = wilson(above[birth$low == 1]), specificity = wilson(!above[birth$low == 0]),
    ppv = wilson(birth$low[above]), npv = wilson(1 - birth$low[!above])
  ),
  intercept = coef(glm(low ~ offset(lp), binomial, birth))[[1]],
  extension = unname(coef(glm(low ~ lp + ht, binomial, birth)))
)

cancer <- read.csv("analysis_plans/data/gbsg.csv")
cancer$lp <- with(cancer, 0.0078125 * size + 0.0625 * nodes)
cancer$rival <- with(cancer, 0.25 * grade)
fixed <- lapply(c("lp", "rival"), function(x) {
  coxph(reformulate(x, "Surv(rfstime, status)"), cancer, init = 1, iter.max = 0)
})
both <- concordance(fixed[[1]], fixed[[2]])
recalibrated <- coxph(Surv(rfstime, status) ~ lp, cancer)
risk <- function(fit) 1 - summary(survfit(fit, cancer[1:3, ]), times = 1500)$surv[1, ]
observed <- 1 - summary(survfit(Surv(rfstime, status) ~ 1, cancer), times = 1500)$surv
answers$cox <- list(
  c_index = both$concordance[[1]], calibration_slope = coef(recalibrated)[[1]],
  observed_expected = observed / mean(1 - 0.7^exp(cancer$lp)),
  difference = c(sum(c(1, -1) * both$concordance), sqrt(c(1, -1) %*% both$var %*% c(1, -1))),
  risks = list(intercept = unname(risk(fixed[[1]])), slope = unname(risk(recalibrated)))
)

# Riley's formulas, by adaptive quadrature.
mean_of <- function(f, density) integrate(function(x) f(x) * density(x), -30, 30, rel.tol = 1e-11, subdivisions = 1000)$value
slope_size <- function(density) {
  moment <- sapply(0:2, function(k) mean_of(function(x) x^k * dlogis(x), density))
  ceiling(moment[1] / ((0.1 / 1.96)^2 * (moment[1] * moment[3] - moment[2]^2)))
}
s <- sqrt(2) * qnorm(0.8)
binormal <- function(x) 0.2 * dnorm(x, qlogis(0.2) + s^2 / 2, s) + 0.8 * dnorm(x, qlogis(0.2) - s^2 / 2, s)
loglik <- function(x) plogis(x) * plogis(x, log.p = TRUE) + plogis(-x) * plogis(-x, log.p = TRUE)
answers$size <- list(
  r2 = 1 - exp(2 * (loglik(qlogis(0.2)) - mean_of(loglik, binormal))),
  binormal = slope_size(binormal), normal = slope_size(function(x) dnorm(x, -5, 2.5))
)

write_json(answers, "tests/reference/published.json", auto_unbox = TRUE, digits = 10, pretty = TRUE)
