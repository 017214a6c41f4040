# Lays out survival's udca as a trial's files are delivered: Rscript udca.R, in this folder.
udca <- survival::udca
write <- function(table, name) write.csv(table, paste0("udca-", name, ".csv"), row.names = FALSE, quote = FALSE, na = "")
kinds <- data.frame(
  column = paste0(c("death", "tx", "varices", "ascites", "enceph", "hprogress", "double", "worsen"), ".dt"),
  class = rep(c("Death or transplant", "Complication of cirrhosis", "Progression"), c(2, 3, 3)),
  term = c("Death", "Liver transplant", "Varices", "Ascites", "Encephalopathy", "Histological progression",
           "Doubling of bilirubin", "Worsening of symptoms"))
events <- do.call(rbind, lapply(seq_len(nrow(kinds)), function(i)
  na.omit(data.frame(id = udca$id, class = kinds$class[i], term = kinds$term[i], date = udca[[kinds$column[i]]]))))
first <- function(name, classes) {
  date <- do.call(pmin, c(udca[kinds$column[kinds$class %in% classes]], na.rm = TRUE))
  data.frame(id = udca$id, endpoint = name, event = 1 - is.na(date), date = replace(date, is.na(date), udca$last.dt[is.na(date)]))
}
ended <- with(udca, ifelse(!is.na(tx.dt), "Liver transplant", ifelse(!is.na(death.dt), "Death", "")))
last_known <- do.call(pmax, c(udca[c("last.dt", kinds$column)], na.rm = TRUE))

write(with(udca, data.frame(id, entered = entry.dt, last_known, stage, bili, riskscore, ended)), "patients")
write(udca[c("id", "trt")], "allocation")
write(events[order(events$id, events$date), ], "events")
write(rbind(first("failure", kinds$class), first("death", kinds$class[1]), first("complication", kinds$class[1:5])), "endpoints")
