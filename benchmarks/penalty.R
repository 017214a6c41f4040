# Rscript penalty.R rows.csv <family> <mix> <resamples>: the CPU seconds that cv.glmnet takes on a bootstrap resample.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(arguments[1])
family <- c(linear = "gaussian", logistic = "binomial", cox = "cox")[[arguments[2]]]
resamples <- as.integer(arguments[4])
x <- as.matrix(rows[startsWith(names(rows), "x")])
y <- if (family == "cox") survival::Surv(rows$time, rows$y) else rows$y

resample <- function() {
  drawn <- sample(nrow(x), replace = TRUE)
  # Copies of a row share a fold, as they must if the choice of lambda is not to be flattered.
  fold <- sample(rep_len(1:10, nrow(x)))[drawn]
  fit <- cv.glmnet(x[drawn, ], y[drawn], family = family, alpha = as.numeric(arguments[3]), foldid = match(fold, unique(fold)))
  predict(fit, x, s = "lambda.min")
}

set.seed(1)
invisible(resample())
taken <- system.time(for (index in seq_len(resamples)) resample())
cat((taken[["user.self"]] + taken[["sys.self"]]) / resamples, "\n")
