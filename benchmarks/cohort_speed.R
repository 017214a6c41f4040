# Prints the CPU seconds of cmprsk's crr on the file that is named.
suppressMessages(library(cmprsk))
study <- read.csv(commandArgs(trailingOnly = TRUE)[1])
spent <- system.time(crr(study$time, study$event + 2 * study$other, study[grep("^x", names(study))]))
cat(sum(spent[c("user.self", "sys.self")]), "\n")
