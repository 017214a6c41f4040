# Answers for tests/sensitivity. Run from the repository's root: Rscript tests/reference/sensitivity.R
library(survival)
births <- read.csv("analysis_plans/data/birthwt.csv")
births$race <- factor(births$race, c("white", "black", "other"))
effect <- function(fit, name = "smoke") {
  list(n = if (inherits(fit, "coxph")) fit$n else nobs(fit), estimate = coef(fit)[[name]], se = sqrt(vcov(fit)[name, name]))
}
logistic <- function(formula, rows) do.call(glm, list(formula, binomial, rows, control = list(epsilon = 1e-13)))
n <- nrow(births)
binary <- low ~ smoke + age + lwt + race
grams <- bwt ~ smoke + age + lwt + race
linear <- lm(grams, births)
cancer <- read.csv("analysis_plans/data/gbsg.csv")
hazard <- Surv(rfstime, status) ~ hormon + age + nodes
cox <- coxph(hazard, cancer)
pull <- residuals(cox, "dfbeta")[, 1] / sqrt(vcov(cox)[1, 1])
known <- births[births$ftv < 3, ]
candidates <- low ~ smoke + age + lwt + ht + ui + ptl

answers <- list(
  influential = list(
    logistic = effect(logistic(binary, births[cooks.distance(logistic(binary, births)) <= 4 / n, ])),
    linear = effect(lm(grams, births[cooks.distance(linear) <= 4 / n, ])),
    linear_dfbetas = effect(lm(grams, births[abs(dfbeta(linear)[, "smoke"]) / effect(linear)$se <= 2 / sqrt(n), ])),
    cox_dfbetas = effect(coxph(hazard, cancer[abs(pull) <= 2 / sqrt(nrow(cancer)), ]), "hormon")
  ),
  without_race = lapply(levels(births$race), function(level) effect(logistic(binary, births[births$race != level, ]))),
  without_ui = lapply(0:1, function(level) effect(logistic(low ~ smoke + age, births[births$ui != level, ]))),
  selected_without_race = lapply(levels(births$race), function(level) {
    fit <- step(logistic(candidates, births[births$race != level, ]), list(lower = ~smoke), direction = "backward", trace = 0)
    c(effect(fit), list(selected = I(labels(terms(fit)))))
  }),
  specifications = lapply(
    c(low ~ smoke + age, low ~ smoke + age + race, low ~ smoke + age + ftv + ht, low ~ smoke + age + race + ftv + ht),
    function(formula) effect(logistic(formula, known))
  ),
  sd = sd(births$bwt)
)
jsonlite::write_json(answers, "tests/reference/sensitivity.json", auto_unbox = TRUE, digits = 12)
