# Exact permutation p-values of pathways' forests for two classes, with no early stop, in plain R.
# Rscript permutations.R FOLDER PERMUTATIONS NTREE CORES reads x.f64, y.f64 and sets.txt, and prints a row for each set.
arguments <- commandArgs(trailingOnly = TRUE)
read_matrix <- function(name) {
  path <- file.path(arguments[1], name)
  numbers <- readBin(path, "double", file.size(path) / 8)
  matrix(numbers[-1], numbers[1])
}
x <- read_matrix("x.f64")
y <- factor(read_matrix("y.f64"))
sets <- lapply(strsplit(readLines(file.path(arguments[1], "sets.txt")), " "), as.integer)
ntree <- as.integer(arguments[3])
set.seed(1)
orders <- replicate(as.integer(arguments[2]), sample.int(length(y)))

losses <- function(genes, y) {
  set.seed(1)
  fit <- randomForest::randomForest(x[, genes], y, ntree = ntree, keep.forest = FALSE)
  c(mean(tapply(2 * (fit$votes[, 2] - (y == levels(y)[2]))^2, y, mean)), fit$err.rate[ntree, 1])
}
pvalues <- parallel::mclapply(sets, mc.cores = as.integer(arguments[4]), FUN = function(genes) {
  shuffled <- apply(orders, 2, function(order) losses(genes, y[order]))
  (1 + rowSums(shuffled <= losses(genes, y) + 1e-12)) / (1 + ncol(orders))
})
write.table(do.call(rbind, pvalues), col.names = c("brier", "oob_error"), row.names = FALSE)
