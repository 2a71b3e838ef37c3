output <- c(commandArgs(trailingOnly = TRUE), folder)[1]

read_numbers <- function(name, study = "inputs", samples = settings$samples) {
  path <- file.path(folder, study, name)
  matrix(readBin(path, "double", file.size(path) / 8, endian = "little"), nrow = samples)
}
write_result <- function(table, name) {
  text <- which(vapply(table, is.character, TRUE))
  table[] <- lapply(table, function(column) if (is.double(column)) sprintf("%.17g", column) else column)
  path <- file.path(output, paste0("replay_", name, ".tsv"))
  write.table(table, path, sep = "\t", quote = text, qmethod = "double", row.names = FALSE)
  message("Wrote ", path)
}

x <- read_numbers("expression.f64")
gene_names <- read_text("inputs/genes.tsv")$gene
set_table <- read_text("inputs/sets.tsv")
sets <- setNames(lapply(strsplit(set_table$columns, " "), as.integer), set_table$pathway)
pathways <- read_text("pathways.tsv")
outcome <- if (is.null(settings$first_samples)) as_outcome(read_numbers("outcome.f64"))
subject <- if (settings$subjects) read_numbers("subjects.f64")[, 1] + 1 else seq_len(nrow(x))
