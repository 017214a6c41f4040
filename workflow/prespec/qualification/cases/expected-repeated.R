# Writes expected-repeated.json. Run in this folder: Rscript expected-repeated.R
used <- c("mmrm", "emmeans")
source("record.R")

lung <- read.csv("fev.csv", stringsAsFactors = TRUE)
mixed <- function(analysis, what, covariance, method = "Kenward-Roger", vcov = "Kenward-Roger-Linear") {
  fit <- mmrm(as.formula(paste("FEV1 ~ SEX + FEV1_BL + ARMCD * AVISIT +", covariance)), lung, method = method, vcov = vcov,
              optimizer = "BFGS", optimizer_control = list(reltol = 1e-15, maxit = 2000))
  means <- emmeans(fit, ~ ARMCD | AVISIT)
  last <- summary(contrast(means, "revpairwise"))[4, ]
  expect("lung", analysis, what, "mmrm and emmeans", list(
    "effects/contrasts/TRT - PBO/estimate" = last$estimate, "effects/contrasts/TRT - PBO/se" = last$SE,
    "effects/contrasts/TRT - PBO/df" = last$df, "effects/means/TRT/estimate" = summary(means)$emmean[8],
    "fit/loglik" = c(logLik(fit))
  ), 1e-4)
}
mixed("primary", "Repeated measures: unstructured, Kenward-Roger", "us(AVISIT | USUBJID)")
mixed("by-arm", "Repeated measures: heterogeneous autoregressive, by arm", "ar1h(AVISIT | ARMCD / USUBJID)")
mixed("toeplitz", "Repeated measures: Toeplitz, Satterthwaite", "toep(AVISIT | USUBJID)", "Satterthwaite", "Asymptotic")
mixed("symmetric", "Repeated measures: compound symmetry", "cs(AVISIT | USUBJID)")

write_cases("expected-repeated.json")
