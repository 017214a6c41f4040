# Writes expected.json. Run in this folder: Rscript expected.R
used <- c("MASS", "survival", "rms", "sandwich", "emmeans", "leaps", "glmnet", "mice")
source("record.R")
slope <- function(fit, name, covariance = vcov(fit)) {
  values <- c(coef(fit)[[name]], sqrt(covariance[name, name]))
  setNames(as.list(values), paste0("coefficients/", name, c("/estimate", "/se")))
}
tight <- glm.control(1e-13, 100)

births <- transform(read.csv("birthwt.csv"), race = factor(race, c("white", "black", "other")))
fit <- glm(low ~ smoke + age + lwt + race, binomial, births, control = tight)
expect("births", "primary", "Logistic regression", "glm", c(slope(fit, "smoke"), list(
  "coefficients/smoke/ci_low" = confint.default(fit)["smoke", 1], "coefficients/smoke/p" = coef(summary(fit))["smoke", 4],
  "tests/race/p" = drop1(fit, test = "LRT")["race", "Pr(>Chi)"], "fit/loglik" = c(logLik(fit))
)))
checked <- rms::validate(lrm(low ~ smoke + age + lwt + race, births, x = TRUE, y = TRUE), B = 5000)
expect("births", "primary", "Apparent performance", "rms::validate", list(
  "validation/bootstrap/c_index/apparent" = checked["Dxy", "index.orig"] / 2 + 0.5,
  "validation/bootstrap/brier/apparent" = checked["B", "index.orig"]
), 1e-3)
expect("births", "primary", "Bootstrap correction", "rms::validate", list(
  "validation/bootstrap/c_index/corrected" = checked["Dxy", "index.corrected"] / 2 + 0.5,
  "validation/bootstrap/brier/corrected" = checked["B", "index.corrected"]
), 0.015)
expect("births", "robust", "HC3 standard errors", "sandwich::vcovHC", slope(fit, "smoke", vcovHC(fit, "HC3")))
risk <- function(arm) mean(predict(fit, transform(births, smoke = arm), type = "response"))
difference <- function(value) list("effects/contrasts/1 - 0/estimate" = value)
expect("births", "standardised", "Standardised risk difference", "glm and predict", difference(risk(1) - risk(0)))
propensity <- fitted(glm(smoke ~ age + lwt + race, binomial, births, control = tight))
weighted <- with(births, weighted.mean(low, smoke / propensity) - weighted.mean(low, (1 - smoke) / (1 - propensity)))
expect("births", "weighted", "Inverse-probability weighting", "glm and weighted.mean", difference(weighted))

knots <- rcspline.eval(births$lwt, nk = 4, knots.only = TRUE)
fit <- lm(bwt ~ smoke + age + rcspline.eval(lwt, knots, inclx = TRUE) + race, births)
expect("births", "linear", "Linear regression with a spline", "lm and rms", c(slope(fit, "smoke"), list(
  "coefficients/lwt''/estimate" = coef(fit)[[6]], "tests/lwt/statistic" = drop1(fit, test = "F")[4, "F value"],
  "fit/r2" = summary(fit)$r.squared
)))
# The same curve in a basis that emmeans can evaluate at a single point.
fit <- lm(bwt ~ smoke + age + splines::ns(lwt, knots = knots[2:3], Boundary.knots = knots[c(1, 4)]) + race, births)
means <- summary(emmeans(fit, "smoke", weights = "proportional", params = "knots"))
expect("births", "linear", "Least-squares means", "emmeans", list(
  "effects/means/1/estimate" = means$emmean[2], "effects/means/1/se" = means$SE[2]
))
fit <- glm(ftv ~ smoke + age + lwt + race, poisson, births, control = tight)
expect("births", "poisson", "Poisson regression", "glm", slope(fit, "age"))
fit <- glm.nb(ftv ~ smoke + age + lwt + race, births, control = tight)
expect("births", "overdispersed", "Negative binomial regression", "MASS::glm.nb", list(
  "coefficients/age/estimate" = coef(fit)[["age"]], "fit/theta" = fit$theta
))
fit <- polr(ordered(findInterval(bwt, c(2500, 3300))) ~ smoke + age + lwt + race, births, Hess = TRUE,
            control = list(reltol = 1e-15))
expect("births", "ordinal", "Proportional-odds regression", "MASS::polr", slope(fit, "smoke"), 1e-3)
cells <- table(births$bwt < 1700, births$low) + 0.5
expect("births", "firth", "Firth's method", "algebra", list(
  "coefficients/tiny/estimate" = log(cells[1, 1] * cells[2, 2] / cells[1, 2] / cells[2, 1])
))

candidates <- low ~ smoke + age + lwt + race + ht + ui + ftv
fit <- step(glm(candidates, binomial, births, control = tight), trace = 0)
expect("births", "backward", "Backward selection by AIC", "step", c(slope(fit, "smoke"), list("fit/aic" = AIC(fit))))
best <- summary(regsubsets(bwt ~ smoke + age + lwt + ht + ui + ftv, births))
expect("births", "subsets", "Best subsets by Cp", "leaps", list("fit/r2" = best$rsq[which.min(best$cp)]))
net <- cv.glmnet(model.matrix(candidates, births)[, -1], births$low, family = "binomial", alpha = 0.5,
                 foldid = births$subject %% 5 + 1, thresh = 1e-14)
expect("births", "net", "Cross-validated elastic net", "glmnet", list(
  "penalty/lambda_min" = net$lambda.min, "coefficients/smoke/estimate" = coef(net, "lambda.min")["smoke", 1]
), 1e-4)

breast <- read.csv("gbsg.csv")
fit <- coxph(Surv(rfstime, status) ~ hormon + nodes + age + size, breast)
expect("breast", "primary", "Cox regression", "survival", c(slope(fit, "hormon"), list(
  "diagnostics/proportional_hazards/global/statistic" = cox.zph(fit)$table["GLOBAL", "chisq"],
  "validation/bootstrap/c_index/apparent" = concordance(fit)$concordance
)))
fit <- coxph(Surv(rfstime, status) ~ hormon + nodes + age + size + strata(meno), breast, ties = "breslow")
expect("breast", "stratified", "Stratified Cox regression, Breslow's ties", "survival", slope(fit, "hormon"))
net <- glmnet(as.matrix(breast[c("hormon", "nodes", "age", "size")]), Surv(breast$rfstime, breast$status), "cox",
              lambda = 0.02, thresh = 1e-14)
expect("breast", "lasso", "Cox lasso", "glmnet", list("coefficients/nodes/estimate" = coef(net)["nodes", 1]), 1e-3)
gappy <- transform(breast, gappy = ifelse(pid %% 5 == 0, NA, size), hazard = nelsonaalen(breast, rfstime, status))
completed <- mice(gappy[c("status", "hazard", "hormon", "nodes", "age", "gappy")], m = 500, printFlag = FALSE)
pooled <- summary(pool(with(completed, coxph(Surv(breast$rfstime, status) ~ hormon + nodes + age + gappy))))
expect("breast", "imputed", "Multiple imputation", "mice", list(
  "coefficients/nodes/estimate" = pooled$estimate[2], "coefficients/nodes/se" = pooled$std.error[2]
), 0.03)

write_cases("expected.json")
