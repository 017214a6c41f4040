# What a user of R would run: Rscript features.R data.csv family peer replicates. Prints the seconds in its loop.
arguments <- commandArgs(trailingOnly = TRUE)
raw <- read.csv(arguments[1])
family <- arguments[2]
peer <- arguments[3]
replicates <- as.integer(arguments[4])
study <- if ("bwt" %in% names(raw)) {
  with(raw, data.frame(y = bwt, case = low, count = ftv, arm = smoke, age, x = lwt, group = factor(race), a = ht, b = ui, c = ptl))
} else {
  with(raw, data.frame(y = rtime, case = death, time = dtime, count = nodes, arm = hormon, age, x = year,
                       group = factor(size), a = meno, b = chemo, c = pgr))
}
packages <- c("splines", if (family == "cox") "survival", switch(peer, "rms::validate" = "rms", cv.glmnet = "glmnet", mice = "mice"))
for (package in packages) suppressMessages(library(package, character.only = TRUE))
set.seed(1)

outcome <- switch(family, linear = "y", logistic = "case", negative_binomial = "count", cox = "Surv(time, case)")
curve <- if (peer == "rms::validate") "rcs(age, 4)" else "ns(age, 3)"
formula <- reformulate(c("arm", curve, "x", "group", "a", "b", "c"), outcome)
fitted_to <- function(rows) {
  switch(family,
    linear = do.call("lm", list(formula, rows)), logistic = do.call("glm", list(formula, binomial, rows)),
    negative_binomial = do.call(MASS::glm.nb, list(formula, rows)), cox = do.call("coxph", list(formula, rows))
  )
}
resample <- function() study[sample(nrow(study), replace = TRUE), ]

taken <- system.time(switch(peer,
  drop1 = drop1(fitted_to(study), test = "Chisq"),
  emmeans = pairs(emmeans::emmeans(fitted_to(study), "arm", weights = "proportional")),
  step = for (replicate in seq_len(replicates)) step(fitted_to(resample()), trace = 0),
  "rms::validate" = capture.output(validate(
    switch(family, linear = ols, logistic = lrm, cox = cph)(formula, study, x = TRUE, y = TRUE), B = replicates, bw = TRUE
  )),
  cv.glmnet = for (replicate in seq_len(replicates)) {
    frame <- model.frame(formula, resample())
    cv.glmnet(model.matrix(formula, frame)[, -1], frame[[1]], alpha = 0.5, family = sub("logistic", "binomial", family))
  },
  mice = {
    gappy <- transform(study, c = ifelse(raw$pid %% 5 == 0, NA, c), a = factor(ifelse(raw$pid %% 5 == 1, NA, a)), y = NULL,
                       count = NULL)
    completed <- mice(gappy, m = replicates, maxit = 10, printFlag = FALSE)
    pool(lapply(complete(completed, "all"), fitted_to))
  }
))
cat(taken[["elapsed"]], "\n")
