# What the scripts in this folder share. Each first names its packages as `used`.
for (package in c(used, "jsonlite")) suppressMessages(library(package, character.only = TRUE))
set.seed(1)
cases <- list()
# The tolerance is relative. It is wide only where both programs draw random numbers.
expect <- function(plan, analysis, what, source, values, tolerance = 1e-6) {
  values <- lapply(names(values), function(path) list(path = strsplit(path, "/")[[1]], expected = unname(values[[path]])))
  cases[[length(cases) + 1]] <<- list(
    plan = plan, analysis = analysis, what = what, source = source, tolerance = tolerance, values = values
  )
}
write_cases <- function(path) {
  versions <- c(list(R = as.character(getRversion())), sapply(used, function(name) packageDescription(name)$Version, simplify = FALSE))
  write_json(list(software = versions, cases = cases), path, auto_unbox = TRUE, digits = 12)
}
