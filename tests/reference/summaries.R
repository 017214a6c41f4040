# Answers for tests/analysis/test_summaries.py. From the repository's root: Rscript tests/reference/summaries.R
suppressMessages({library(sandwich); library(jsonlite)})

times <- c(0.5, 1.2, 0.8, 2, 1.5, 0.3, 1, 1.7)
rate <- function(events) {
  found <- list(events = events, times = times)
  if (max(events) < 2) return(c(found, list(limits = as.vector(poisson.test(sum(events), sum(times))$conf.int))))
  fit <- glm(events ~ offset(log(times)), family = poisson, control = list(epsilon = 1e-14))
  effective <- (qnorm(0.975) / qt(0.975, 7))^2 / vcovHC(fit, "HC1")[1]  # the Poisson count whose logarithm has this variance
  c(found, list(limits = qgamma(c(0.025, 0.975), effective + 0:1) / effective * exp(unname(coef(fit)))))
}
writeLines(toJSON(digits = 12, lapply(list(rep(0, 8), c(1, 0, 0, 1, 0, 0, 1, 0), c(0, 7, 0, 1, 0, 2, 0, 0)), rate)),
           "tests/reference/summaries.json")
