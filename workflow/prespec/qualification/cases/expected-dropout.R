# Writes expected-dropout.json. Run in this folder: Rscript expected-dropout.R
used <- "mmrm"
source("record.R")
source("conditional-means.R")

lung <- subset(read.csv("fev.csv", stringsAsFactors = TRUE), RACE == "Asian")
imputed <- function(analysis, assumption, what, jackknife = FALSE, tolerance = 1e-4) {
  trial <- after_last_outcome(lung, assumption)
  values <- list("effects/contrasts/TRT - PBO/estimate" = by_visit(trial, "us(AVISIT | USUBJID)")["difference", 4])
  if (jackknife) values[["effects/contrasts/TRT - PBO/se"]] <- jackknife_errors(trial, "us(AVISIT | USUBJID)")["difference", 4]
  expect("dropout", analysis, paste("Dropout:", what), "mmrm, lm and algebra", values, tolerance)
}
imputed("primary", "jump_to_reference", "jump to reference, with the jackknife", jackknife = TRUE)
imputed("copy", "copy_reference", "copy reference")
imputed("increments", "copy_increments", "copy increments in reference")
imputed("last", "last_mean", "last mean carried forward")

write_cases("expected-dropout.json")
