# The R side of validation/benchmark.py: Rscript benchmark.R FOLDER JOB STYLE NTREE CORES
# STYLE is "loop" (what a user would write) or "parallel" (mclapply, keeping no forest that is not needed).
args <- commandArgs(TRUE)
job <- args[2]; parallel <- args[3] == "parallel"; ntree <- as.integer(args[4])
each <- if (parallel) function(items, f) parallel::mclapply(items, f, mc.cores = as.integer(args[5])) else lapply
load_matrix <- function(name) {
  path <- file.path(args[1], name)
  numbers <- readBin(path, "double", file.size(path) / 8)
  matrix(numbers[-1], numbers[1])
}
x <- load_matrix("x"); o <- load_matrix("y")
sets <- lapply(strsplit(readLines(file.path(args[1], "sets")), " "), as.integer)
# Largest first, so that mclapply's round robin gives each core an equal load.
over_sets <- function(f) {
  by_size <- order(-lengths(sets))
  unlist(each(sets[by_size], f)[order(by_size)])
}
error <- function(genes, y) {
  set.seed(1)
  randomForest::randomForest(x[, genes, drop = FALSE], y, ntree = ntree, keep.forest = !parallel)$err.rate[ntree, 1]
}
grow <- function(d, seed, ...) {
  n <- nrow(d); E <- sum(d$event)
  randomForestSRC::rfsrc(Surv(time, event) ~ ., d, ntree = ntree, mtry = floor(sqrt(ncol(d) - 2)), nsplit = 10,
    splitrule = "logrank", samptype = "swr", nodesize = min(round(6 * n / E), floor(n / 4)),
    nodedepth = round(0.77 * sqrt(E)), ntime = 0, use.uno = FALSE, seed = -seed, ...)
}
cohort <- function(genes) data.frame(time = o[, 1], event = o[, 2], x[, genes])

numbers <- switch(job,
  rank = over_sets(function(genes) error(genes, factor(o[, 1]))),
  regression = over_sets(function(genes) {
    set.seed(1)
    randomForest::randomForest(x[, genes, drop = FALSE], o[, 1], ntree = ntree, keep.forest = !parallel)$mse[ntree]
  }),
  ranger = over_sets(function(genes) {
    ranger::ranger(x = data.frame(x[, genes]), y = factor(o[, 1]), num.trees = ntree, num.threads = 1,
                   write.forest = FALSE, seed = 1)$prediction.error
  }),
  survival = over_sets(function(genes) grow(cohort(genes), 1, forest = !parallel)$err.rate[ntree]),
  permutations = {
    y <- factor(o[, 1])
    set.seed(1); orders <- replicate(1000, sample.int(length(y)))
    # All 1,000 are grown. The p-value is then read off by the sequential rule, so that it can be compared.
    over_sets(function(genes) {
      as_good <- cumsum(apply(orders, 2, function(shuffle) error(genes, y[shuffle])) <= error(genes, y))
      if (as_good[1000] >= 10) 10 / match(10, as_good) else (as_good[1000] + 1) / 1001
    })
  },
  hunt = {
    invisible(loadNamespace("randomForestSRC"))
    set.seed(1)
    plan <- lapply(1:200, function(b) list(
      train = sort(sample.int(nrow(x), floor(0.8 * nrow(x)))), genes = sample.int(ncol(x), min(floor(ncol(x) / 5), 1000)),
      seed = sample.int(714024, 1)
    ))
    depths <- each(plan, function(step) {
      d <- cohort(step$genes)
      fit <- grow(d[step$train, ], step$seed, perf.type = if (parallel) "none")
      test <- predict(fit, d[-step$train, ], seed = -step$seed, perf.type = "default")
      structure(randomForestSRC::max.subtree(fit)$order[, 1], in_c = fit$ctime.external[3] + test$ctime.external[3])
    })
    cat("in_c", sprintf("%a", sum(vapply(depths, attr, 0, "in_c"))), "\n")
    means <- tapply(unlist(depths), factor(unlist(lapply(plan, `[[`, "genes")), seq_len(ncol(x))), mean)
    vapply(sets, function(genes) mean(means[genes], na.rm = TRUE), 0)
  }
)
cat("numbers", sprintf("%a", numbers), "\n")
