# Prints the CPU seconds of glmer's fit with 25 quadrature points: Rscript clustered_speed.R data.csv
suppressMessages(library(lme4))
study <- transform(read.csv(commandArgs(trailingOnly = TRUE)[1]), visit = factor(visit))
taken <- system.time(glmer(y ~ arm * visit + x + (1 | subject), study, binomial, nAGQ = 25))
cat(taken[["user.self"]] + taken[["sys.self"]], "\n")
