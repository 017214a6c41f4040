# CPU seconds for mice's imputations: Rscript imputation.R rows.csv imputations iterations factor...
arguments <- commandArgs(trailingOnly = TRUE)
study <- read.csv(arguments[1])
factors <- arguments[-(1:3)]
study[factors] <- lapply(study[factors], function(values) factor(replace(values, is.nan(values), NA)))
suppressMessages(library(mice))

impute <- function(imputations, iterations) mice(study, m = imputations, maxit = iterations, seed = 1, printFlag = FALSE)
invisible(impute(1, 1))
taken <- system.time(impute(as.integer(arguments[2]), as.integer(arguments[3])))
cat(taken[["user.self"]] + taken[["sys.self"]], "\n")
