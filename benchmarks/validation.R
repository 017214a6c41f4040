# Usage: Rscript validation.R rows.csv FAMILY RESAMPLES. Prints the CPU seconds of one resample.
suppressMessages(library(rms))
arguments <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(arguments[1])
resamples <- as.integer(arguments[3])
terms <- grep("^x", names(rows), value = TRUE)
fit <- switch(arguments[2],
  linear = ols(reformulate(terms, "y"), rows, x = TRUE, y = TRUE),
  logistic = lrm(reformulate(terms, "y"), rows, x = TRUE, y = TRUE),
  cox = cph(reformulate(terms, "Surv(time, y)"), rows, x = TRUE, y = TRUE)
)
backward <- function(count) capture.output(validate(fit, B = count, bw = TRUE, rule = "aic"))
invisible(backward(2))
taken <- system.time(backward(resamples))
cat((taken[["user.self"]] + taken[["sys.self"]]) / resamples, "\n")
