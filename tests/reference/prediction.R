# Components, discriminant analysis, information criteria and shrinkage.
# Run from the repository's root: Rscript tests/reference/prediction.R
suppressMessages({ library(MASS); library(rms) })

birthwt <- read.csv("analysis_plans/data/birthwt.csv")
birthwt$race <- factor(birthwt$race, c("white", "black", "other"))
gbsg <- read.csv("analysis_plans/data/gbsg.csv")
tumour <- gbsg[c("age", "meno", "size", "grade", "nodes", "pgr", "er")]
first <- 1:5

principal <- prcomp(tumour, scale. = TRUE, rank. = 2)
factors <- factanal(tumour, 2, rotation = "none", control = list(opt = list(factr = 1)))
rotated <- unclass(varimax(loadings(factors), eps = 1e-13)$loadings)
rotated <- rotated[, order(-colSums(rotated^2))]

criteria <- function(...) list(aic = sapply(list(...), AIC), bic = sapply(list(...), BIC))
knots <- function(x) rcspline.eval(x, nk = 4, inclx = TRUE)

set.seed(1)
full <- lrm(low ~ age + lwt + race + smoke + ui, birthwt, x = TRUE, y = TRUE)

answers <- list(
  principal = list(loadings = unname(principal$rotation %*% diag(principal$sdev[1:2])), scores = unname(principal$x[first, ])),
  factor = list(loadings = unname(rotated), scores = unname((scale(tumour) %*% solve(cor(tumour), rotated))[first, ])),
  discriminant = unname(predict(lda(low ~ age + lwt + race + smoke, birthwt))$posterior[first, 2]),
  linear = criteria(lm(bwt ~ lwt, birthwt), lm(bwt ~ lwt + race + smoke, birthwt), lm(bwt ~ knots(lwt) + race + smoke, birthwt)),
  cox = criteria(coxph(Surv(rfstime, status) ~ age, gbsg), coxph(Surv(rfstime, status) ~ age + size + hormon, gbsg),
                 coxph(Surv(rfstime, status) ~ knots(age) + knots(size) + hormon, gbsg)),
  shrinkage = validate(full, B = 1500)["Slope", "index.corrected"]
)
jsonlite::write_json(answers, "tests/reference/prediction.json", auto_unbox = TRUE, digits = I(10))
