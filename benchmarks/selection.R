# CPU seconds for one resample's selection in R: Rscript selection.R rows.csv job replicates
arguments <- commandArgs(trailingOnly = TRUE)
study <- read.csv(arguments[1])
job <- arguments[2]
replicates <- as.integer(arguments[3])
suppressMessages({
  library(survival)
  library(leaps)
})
set.seed(1)

once <- function() {
  if (job == "subsets") {
    return(regsubsets(y ~ ., study, nbest = 2, nvmax = ncol(study) - 1, really.big = TRUE))
  }
  resample <- study[sample(nrow(study), replace = TRUE), ]
  full <- switch(job,
    linear = lm(y ~ ., resample),
    logistic = glm(y ~ ., binomial, resample),
    cox = coxph(Surv(time, y) ~ ., resample)
  )
  step(full, direction = "backward", trace = 0)
}

taken <- system.time(for (replicate in seq_len(replicates)) once())
cat((taken[["user.self"]] + taken[["sys.self"]]) / replicates, "\n")
