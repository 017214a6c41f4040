# Writes tests/reference/clusters.json. Run from the repository's root: Rscript tests/reference/clusters.R
suppressMessages({library(clubSandwich); library(jsonlite)})
birthwt <- transform(read.csv("analysis_plans/data/birthwt.csv"), group = factor(pmin(ftv, 2)))

corrected <- function(fit, cluster) {
  V <- vcovCR(fit, cluster, type = "CR2")
  each <- coef_test(fit, V, test = "Satterthwaite")
  joint <- function(at) {
    found <- Wald_test(fit, constrain_zero(at), V, test = "HTZ")
    list(statistic = found$Fstat, df_residual = found$df_denom, p = found$p_val)
  }
  list(se = each$SE, df = each$df_Satt, p = each$p_Satt, group = joint(4:5), overall = joint(2:5))
}

# The least-squares problem that has a glm's estimates, residuals and leverages, with rows scaled to equal variance.
# clubSandwich's own CR2 of a glm takes another square root of the same matrices, and so differs slightly.
scaled <- function(formula, family) {
  fit <- glm(formula, family, birthwt, control = glm.control(1e-14, 100))
  root <- sqrt(fit$weights)
  X <- model.matrix(fit) * root
  z <- (fit$linear.predictors + fit$residuals) * root
  c(corrected(lm(z ~ 0 + X), birthwt$age), list(glm_se = coef_test(fit, "CR2", cluster = birthwt$age)$SE))
}

linear <- lm(bwt ~ smoke + lwt + group, birthwt)
with_effects <- lm(bwt ~ smoke + lwt + group + factor(age %% 6), birthwt)
write_json(path = "tests/reference/clusters.json", digits = NA, auto_unbox = TRUE, list(
  linear = corrected(linear, birthwt$age),
  logistic = scaled(low ~ smoke + lwt + group, binomial),
  poisson = scaled(ptl ~ smoke + lwt + group, poisson),
  few = corrected(linear, birthwt$age %% 5),
  with_effects = corrected(with_effects, birthwt$age %% 6),
  by_row = corrected(linear, seq_len(nrow(birthwt)))
))
