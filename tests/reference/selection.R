# R's answers for tests/selection. Run from the repository's root: Rscript tests/reference/selection.R
suppressMessages({
  library(MASS)
  library(survival)
  library(leaps)
})
birthwt <- read.csv("analysis_plans/data/birthwt.csv")
gbsg <- transform(read.csv("analysis_plans/data/gbsg.csv"), grade = factor(grade))
quine <- read.csv("tests/datasets/quine.csv")
housing <- transform(read.csv("tests/datasets/housing.csv"), Sat = ordered(Sat, c("Low", "Medium", "High")))

# The moves, and the change in the criterion at each.
path <- function(fit) list(moves = I(gsub(" ", "", fit$anova$Step[-1])), changes = I(diff(fit$anova$AIC)))
tested <- function(table, statistic) {
  list(terms = I(rownames(table)[-1]), statistic = I(table[[statistic]][-1]), p = I(table[[ncol(table)]][-1]))
}

risks <- ~ age + lwt + race + smoke + ptl + ht + ui + ftv + age:ftv + smoke:ui
tumour <- ~ age + meno + size + grade + nodes + pgr + er + hormon
exact <- glm.control(epsilon = 1e-12)
smoking <- glm(low ~ smoke, binomial, birthwt, control = exact)
numeric <- c("age", "lwt", "smoke", "ptl", "ht", "ui", "ftv")
subsets <- summary(regsubsets(birthwt[numeric], birthwt$bwt, nbest = 2))
rows <- seq_len(nrow(subsets$which))
predicted_r2 <- function(terms) {
  fit <- lm(reformulate(terms, "bwt"), birthwt)
  1 - sum((resid(fit) / (1 - hatvalues(fit)))^2) / sum((birthwt$bwt - mean(birthwt$bwt))^2)
}
every <- unlist(lapply(seq_along(numeric), combn, x = numeric, simplify = FALSE), recursive = FALSE)
members <- lapply(rows, function(row) numeric[subsets$which[row, -1]])

answers <- list(
  paths = list(
    linear = path(step(lm(bwt ~ 1, birthwt), risks, k = log(nrow(birthwt)), trace = 0)),
    logistic = path(step(glm(low ~ 1, binomial, birthwt, control = exact), risks, trace = 0)),
    poisson = path(step(glm(ftv ~ age + lwt + race + smoke + ptl + ht + ui, poisson, birthwt), trace = 0)),
    negative_binomial = path(stepAIC(glm.nb(Days ~ (Eth + Sex + Age + Lrn)^2 - Age:Lrn, quine), k = log(146), trace = 0)),
    ordinal = path(stepAIC(polr(Sat ~ 1, housing), ~ (Infl + Type + Cont)^2, trace = 0)),
    cox = path(step(coxph(update(tumour, Surv(rfstime, status) ~ .), gbsg), k = log(sum(gbsg$status)), trace = 0))
  ),
  first_steps = list(
    f = tested(add1(lm(bwt ~ smoke, birthwt), ~ . + age + race + ht, test = "F"), "F value"),
    lr = tested(add1(smoking, ~ . + age + race + ht, test = "LRT"), "LRT"),
    score_wald = tested(add1(smoking, ~ . + age + race + ht, test = "Rao"), "Rao score")
  ),
  subsets = list(
    terms = lapply(members, I), r2 = subsets$rsq, adj_r2 = subsets$adjr2, cp = subsets$cp,
    sigma = sqrt(subsets$rss / (nrow(birthwt) - lengths(members) - 1)), predicted_r2 = sapply(members, predicted_r2)
  ),
  best = list(
    cp = members[[which.min(subsets$cp)]], adj_r2 = members[[which.max(subsets$adjr2)]],
    bic = members[[which.min(subsets$bic)]], predicted_r2 = every[[which.max(sapply(every, predicted_r2))]]
  ),
  far_tails = lapply(list(c(3, 1, 20), c(900, 1, 5000), c(2000, 3, 400), c(5e4, 7, 1e6), c(1e9, 40, 300)), function(x) {
    list(
      statistic = x[1], df = x[2], df_residual = x[3],
      chi_squared = pchisq(x[1], x[2], lower.tail = FALSE, log.p = TRUE),
      f = pf(x[1], x[2], x[3], lower.tail = FALSE, log.p = TRUE)
    )
  })
)
jsonlite::write_json(answers, "tests/reference/selection.json", digits = I(12), auto_unbox = TRUE)
