# mice's pooling of fixed completed data, and its own imputations. Run from the repository's root.
suppressMessages({
  library(mice)
  library(survival)
  library(jsonlite)
})

births <- read.csv("analysis_plans/data/birthwt.csv")[c("bwt", "low", "smoke", "lwt", "race")]
births$race <- factor(births$race)
gaps <- seq(1, nrow(births), by = 4)
# The tests make the same data sets: imputation k gives each gap the values of the row k places further on.
completed <- lapply(1:6, function(k) {
  births[gaps, c("lwt", "race")] <- births[(gaps + k - 1) %% nrow(births) + 1, c("lwt", "race")]
  births
})

pooled <- function(outcome, fit, dfcom) {
  fits <- function(terms) lapply(completed, function(data) fit(reformulate(terms, outcome), data))
  whole <- fits(c("smoke", "lwt", "race"))
  found <- pool(as.mira(whole), dfcom = dfcom)
  table <- summary(found, conf.int = TRUE)
  # mice's D1 takes no infinite degrees of freedom, so mitml, which it calls, is called directly.
  test <- mitml::testModels(whole, fits(c("smoke", "lwt")), method = "D1", df.com = if (is.finite(dfcom)) dfcom)$test
  list(
    estimate = table$estimate, se = table$std.error, df = table$df, p = table$p.value, ci_low = table[["2.5 %"]],
    fmi = found$pooled$fmi, race = list(statistic = test[1], df_residual = test[3], p = test[4]),
    r2 = if (outcome == "bwt") pool.r.squared(as.mira(whole))[1]
  )
}

liver <- read.csv("tests/datasets/pbc.csv")
liver$hazard <- nelsonaalen(liver, time, dead)
liver$ascites <- factor(liver$ascites)
predictors <- make.predictorMatrix(liver)
predictors[, "time"] <- 0
imputed <- mice(liver, m = 200, predictorMatrix = predictors, seed = 1, printFlag = FALSE)
cox <- summary(pool(with(imputed, coxph(Surv(time, dead) ~ age + logbili + albumin + copper + ascites + protime))))

answers <- list(
  linear = pooled("bwt", lm, nrow(births) - 5),
  logistic = pooled("low", function(formula, data) glm(formula, binomial, data, epsilon = 1e-14), Inf),
  liver = list(estimate = cox$estimate, se = cox$std.error)
)
write_json(answers, "tests/reference/imputation.json", digits = 12, auto_unbox = TRUE, null = "null")
