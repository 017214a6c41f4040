# glmnet's paths, cross-validation and estimates, converged far beyond its default threshold.
# Run from the repository's root: Rscript tests/reference/penalty.R
suppressMessages({ library(glmnet); library(survival); library(rms) })

birthwt <- read.csv("analysis_plans/data/birthwt.csv")
birthwt$race <- factor(birthwt$race, c("white", "black", "other"))
gbsg <- read.csv("analysis_plans/data/gbsg.csv")
insurance <- read.csv("tests/datasets/insurance.csv", colClasses = c(district = "factor"))
insurance$age <- factor(insurance$age, c("<25", "25-29", "30-35", ">35"))
few <- birthwt[birthwt$subject %% 8 == 3, ]

columns <- function(formula, data) model.matrix(formula, data)[, -1]
mother <- ~ age + lwt + race + smoke + ptl + ht + ui + ftv
tumour <- ~ age + size + grade + nodes + pgr + er + hormon
products <- ~ (age + lwt + race + smoke + ptl + ui + ftv)^2

answer <- function(x, y, family, mix, folds = 10, forced = character(), ...) {
  arguments <- list(x = x, y = y, family = family, alpha = mix, penalty.factor = 1 * !colnames(x) %in% forced,
                    thresh = 1e-17, maxit = 1e7, ...)
  fold <- (seq_len(nrow(x)) - 1) %% folds + 1
  cv <- suppressWarnings(do.call(cv.glmnet, c(arguments, list(foldid = fold))))
  list(lambda = cv$lambda[c(1, length(cv$lambda))], steps = length(cv$lambda),
       deviance = signif(cv$cvm, 7), se = signif(cv$cvsd, 5), lambda_min = cv$lambda.min, lambda_1se = cv$lambda.1se,
       at_min = as.vector(coef(cv, s = "lambda.min")))
}

# glmnet orders tied times by adding 2e-14 to censored ones, which rounding undoes for times in the hundreds.
survived <- Surv(gbsg$rfstime / 4096, gbsg$status)
curved <- cbind(rcspline.eval(birthwt$lwt, c(90, 110, 120, 140, 190), inclx = TRUE), columns(~ age + smoke, birthwt))
answers <- list(
  cox_strata = list(),
  linear = answer(columns(mother, birthwt), birthwt$bwt, "gaussian", 0.5),
  linear_ridge = answer(columns(mother, birthwt), birthwt$bwt, "gaussian", 0),
  linear_forced = answer(columns(mother, birthwt), birthwt$bwt, "gaussian", 0.3, forced = c("smoke", "age")),
  linear_spline = answer(curved, birthwt$bwt, "gaussian", 1),
  linear_wide = answer(columns(products, few), few$bwt, "gaussian", 0.5),
  logistic = answer(columns(mother, birthwt), birthwt$low, "binomial", 1),
  logistic_ridge = answer(columns(mother, birthwt), birthwt$low, "binomial", 0, forced = "smoke"),
  logistic_wide = answer(columns(products, few), few$low, "binomial", 0.5, folds = 5),
  poisson = answer(columns(~ district + age, insurance), insurance$claims, "poisson", 0.5, offset = log(insurance$holders)),
  cox = answer(columns(tumour, gbsg), survived, "cox", 0.5),
  cox_forced = answer(columns(tumour, gbsg), survived, "cox", 1, forced = "hormon"),
  cox_ridge = answer(columns(tumour, gbsg), survived, "cox", 0, forced = "nodes")
)
# With strata glmnet converges slowly and loosely, and it has no Efron's method. coxph fits the same ridge exactly.
x <- columns(tumour, gbsg)
sds <- apply(x, 2, function(column) sqrt(mean((column - mean(column))^2)))
z <- scale(x, scale = sds)
for (ties in c("breslow", "efron")) {
  fit <- coxph(survived ~ ridge(z, theta = 0.05 * nrow(z), scale = FALSE) + strata(gbsg$meno), ties = ties)
  answers$cox_strata[[ties]] <- unname(coef(fit) / sds)
}
jsonlite::write_json(answers, "tests/reference/penalty.json", auto_unbox = TRUE, digits = I(10))
