# Answers for tests/effects/test_score.py. From the repository's root: Rscript tests/reference/score.R
suppressMessages({library(PropCIs); library(jsonlite)})

# Events and rows of the first arm, then of the second.
tables <- list(c(95, 100, 98, 100), c(100, 100, 98, 100), c(0, 10, 0, 20), c(0, 25, 6, 30), c(9, 10, 3, 10),
               c(12, 12, 40, 40), c(3, 2000, 11, 1500), c(7, 7, 0, 9), c(56, 70, 48, 80))
limits <- function(found) as.vector(found$conf.int)

# PropCIs's interval for a risk ratio is Koopman's, which lacks N / (N - 1); the level here puts that factor in.
with_factor <- function(x) 2 * pnorm(qnorm(0.975) * sqrt((x[2] + x[4]) / (x[2] + x[4] - 1))) - 1
is_inside <- function(x) all(x[c(1, 3)] > 0 & x[c(1, 3)] < x[c(2, 4)])

writeLines(toJSON(digits = 12, auto_unbox = TRUE, lapply(tables, function(x) c(
  list(table = x,
       risk_difference = limits(diffscoreci(x[1], x[2], x[3], x[4], 0.95)),
       wilson = as.vector(suppressWarnings(prop.test(x[1], x[2], correct = FALSE))$conf.int)),
  if (is_inside(x)) list(risk_ratio = limits(riskscoreci(x[1], x[2], x[3], x[4], with_factor(x))),
                         odds_ratio = limits(orscoreci(x[1], x[2], x[3], x[4], 0.95)))
))), "tests/reference/score.json")
