# Prints mmrm's CPU seconds. `FILE bcva` writes bcva_data there and fits it; `FILE refits N` gives the mean of N refits.
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(mmrm))
model <- BCVA_CHG ~ RACE + BCVA_BL + ARMCD * AVISIT + us(AVISIT | USUBJID)
seconds <- function(work) sum(system.time(work)[c("user.self", "sys.self")])

if (arguments[2] == "bcva") {
  write.csv(bcva_data, arguments[1], row.names = FALSE)
  cat(seconds(mmrm(model, bcva_data, method = "Kenward-Roger", vcov = "Kenward-Roger-Linear")), "\n")
} else {
  study <- transform(read.csv(arguments[1], stringsAsFactors = TRUE), USUBJID = factor(USUBJID))
  whole <- mmrm(model, study)
  left_out <- head(levels(study$USUBJID), as.integer(arguments[3]))
  cat(seconds(for (id in left_out) mmrm(model, study[study$USUBJID != id, ])) / length(left_out), "\n")
}
