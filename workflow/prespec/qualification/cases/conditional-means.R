# Conditional-mean imputation (Wolbers and others 2022) in plain R, one participant at a time, on mmrm's fits.
# `trial` has every visit of every participant, with the `onset` (a visit's number) of each one's `assumption`.
completed <- function(trial, covariance) {
  trial$modelled <- ifelse(as.integer(trial$AVISIT) >= trial$onset & trial$assumption != "mar", NA, trial$FEV1)
  fit <- mmrm(as.formula(paste("modelled ~ SEX + FEV1_BL + ARMCD * AVISIT +", covariance)), droplevels(trial[!is.na(trial$modelled), ]),
              optimizer = "BFGS", optimizer_control = list(reltol = 1e-14, maxit = 2000))
  means <- function(rows) c(model.matrix(~ SEX + FEV1_BL + ARMCD * AVISIT, rows) %*% coef(fit))
  sigma <- function(arm) if (is.list(VarCorr(fit))) VarCorr(fit)[[arm]] else VarCorr(fit)
  trial$own <- means(trial)
  trial$reference <- means(transform(trial, ARMCD = factor("PBO", levels(ARMCD))))
  for (rows in split(seq_len(nrow(trial)), trial$USUBJID, drop = TRUE)) {
    one <- trial[rows, ]
    gone <- is.na(one$FEV1)
    if (!any(gone)) next
    after <- seq_along(rows) >= one$onset
    last <- max(one$onset[1] - 1, 1)
    assumption <- if (any(after)) one$assumption[1] else "mar"
    mu <- switch(assumption,
      mar = one$own, copy_reference = one$reference, jump_to_reference = ifelse(after, one$reference, one$own),
      copy_increments = ifelse(after, one$reference + any(!after) * (one$own[last] - one$reference[last]), one$own),
      last_mean = ifelse(after, one$own[last], one$own)
    )
    S <- sigma(as.character(one$ARMCD[1]))
    R <- sigma("PBO")
    if (assumption %in% c("jump_to_reference", "copy_increments") && any(!after)) {
      B <- R[after, !after, drop = FALSE] %*% solve(R[!after, !after])
      S[after, !after] <- B %*% S[!after, !after]
      S[!after, after] <- t(B %*% S[!after, !after])
      S[after, after] <- R[after, after] - B %*% (R[!after, !after] - S[!after, !after]) %*% t(B)
    } else if (!assumption %in% c("mar", "last_mean")) S <- R
    given <- if (all(gone)) 0 else S[gone, !gone, drop = FALSE] %*% solve(S[!gone, !gone], (one$FEV1 - mu)[!gone])
    trial$FEV1[rows[gone]] <- mu[gone] + given + (one$shift * after)[gone]
  }
  trial
}

# The treated arm's least-squares mean and its difference from placebo, at each visit.
by_visit <- function(trial, covariance) {
  sapply(split(completed(trial, covariance), trial$AVISIT), function(visit) {
    fit <- lm(FEV1 ~ SEX + FEV1_BL + ARMCD, visit)
    c(mean = mean(predict(fit, transform(visit, ARMCD = "TRT"))), difference = coef(fit)[["ARMCDTRT"]])
  })
}

jackknife_errors <- function(trial, covariance) {
  each <- sapply(unique(trial$USUBJID), function(id) by_visit(trial[trial$USUBJID != id, ], covariance), simplify = "array")
  apply(each, 1:2, function(x) sqrt((length(x) - 1) * mean((x - mean(x))^2)))
}

after_last_outcome <- function(trial, assumption) {
  last <- ave(as.integer(trial$AVISIT) * !is.na(trial$FEV1), trial$USUBJID, FUN = max)
  cbind(trial, onset = last + 1, assumption = assumption, shift = 0)
}
