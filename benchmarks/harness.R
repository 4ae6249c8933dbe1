# The R half of harness.py. An array travels as doubles: its rank, its shape, then its entries.

.folder <- commandArgs(trailingOnly = TRUE)[1]

.read_array <- function(path) {
  numbers <- readBin(path, "double", file.size(path) / 8)
  rank <- numbers[1]
  entries <- numbers[-seq_len(1 + rank)]
  if (rank < 2) entries else array(entries, numbers[1 + seq_len(rank)])
}

for (.path in list.files(.folder, "[.]in$", full.names = TRUE)) {
  assign(sub("[.]in$", "", basename(.path)), .read_array(.path))
}

report <- function(...) {
  values <- list(...)
  for (name in names(values)) {
    value <- values[[name]]
    shape <- if (!is.null(dim(value))) dim(value) else if (length(value) != 1) length(value)
    writeBin(as.double(c(length(shape), shape, value)), file.path(.folder, paste0(name, ".out")))
  }
}

# CPU seconds. R's clock ticks in milliseconds, so quick work is timed in batches.
best_time <- function(work, repeats = 5, budget = 3) {
  work <- substitute(work)
  caller <- parent.frame()
  run <- function(times) sum(system.time(for (i in seq_len(times)) eval(work, caller))[1:2])
  seconds <- run(1)
  batch <- ceiling(0.05 / max(seconds, 0.001))
  if (batch > 1) seconds <- run(batch)
  while (length(seconds) < repeats && sum(seconds) < budget) seconds <- c(seconds, run(batch))
  min(seconds) / batch
}
