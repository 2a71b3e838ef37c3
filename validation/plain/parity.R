# Plain calls of the two packages, for validation/parity.py: Rscript parity.R FOLDER MODE KIND SEED NTREE
# It prints one line a quantity: its name, then its numbers in hex.
suppressMessages({library(randomForest); library(randomForestSRC)})
args <- commandArgs(TRUE)
folder <- args[1]; mode <- args[2]; kind <- args[3]; seed <- as.integer(args[4]); ntree <- as.integer(args[5])
matrix_in <- function(name) {
  v <- readBin(file.path(folder, name), "double", 1e8)
  matrix(v[-1], nrow = v[1])
}
say <- function(name, values) cat(name, sprintf("%a", as.numeric(values)), "\n")
x <- matrix_in("x")
colnames(x) <- paste0("g", seq_len(ncol(x)))
o <- matrix_in("y")
sets <- lapply(strsplit(readLines(file.path(folder, "sets")), " "), as.integer)
y <- if (kind == "classes") factor(letters[o[, 1] + 1]) else o[, 1]
frame <- function(genes) {
  if (kind == "survival") data.frame(time = o[, 1], event = o[, 2], x[, genes]) else data.frame(y = y, x[, genes])
}
survival_forest <- function(d, s, ...) {
  n <- nrow(d); E <- sum(d$event); P <- ncol(d) - 2
  rfsrc(Surv(time, event) ~ ., d, ntree = ntree, mtry = floor(sqrt(P)), nsplit = 10, splitrule = "logrank",
        samptype = "swr", nodesize = min(round(6 * n / E), floor(n / 4)),
        nodedepth = round(0.77 * sqrt(E)), ntime = 0, use.uno = FALSE, seed = -s, ...)
}

if (mode == "rank") for (genes in sets) {
  if (kind == "survival") {
    say("oob_error", survival_forest(frame(genes), seed)$err.rate[ntree])
    next
  }
  set.seed(seed); fit <- randomForest(x[, genes, drop = FALSE], y, ntree = ntree)
  if (kind == "regression") {
    say("var_explained", 100 * fit$rsq[ntree]); say("mse", fit$mse[ntree])
    next
  }
  say("oob_error", fit$err.rate[ntree, "OOB"])
  say("brier", mean(tapply(rowSums((fit$votes - outer(y, levels(y), "=="))^2), y, mean)))
  set.seed(seed)
  fit <- randomForest(x[, genes], y, ntree = ntree, strata = y, sampsize = rep(min(table(y)), nlevels(y)))
  say("balanced_class_errors", fit$err.rate[ntree, -1])
}

if (mode == "inspect") {
  genes <- sets[[1]]
  if (kind == "survival") {
    d <- frame(genes)
    say("predictions", survival_forest(d, seed)$predicted.oob)
    set.seed(seed); fit <- survival_forest(d, seed, importance = "permute", proximity = "all")
    set.seed(seed); oob <- survival_forest(d, seed, importance = "permute", proximity = "oob")$proximity
    oob[is.na(oob)] <- 0 # two samples that were never out of bag together, as randomForest has them
    say("importance", fit$importance); say("minimal_depth", max.subtree(fit)$order[, 1])
    best <- 2 + which.max(fit$importance)
    grid <- seq(min(d[[best]]), max(d[[best]]), length = min(51, length(unique(d[[best]]))))
    say("partial", sapply(grid, function(v) { d[[best]] <- v; mean(predict(fit, d, seed = -seed)$predicted) }))
  } else {
    set.seed(seed); fit <- randomForest(x[, genes], y, ntree = ntree)
    say("predictions", if (kind == "classes") fit$votes else fit$predicted)
    if (kind == "classes") say("confusion", fit$confusion[, levels(y)])
    set.seed(seed); fit <- randomForest(x[, genes], y, ntree = ntree, importance = TRUE, proximity = TRUE, oob.prox = FALSE)
    set.seed(seed); oob <- randomForest(x[, genes], y, ntree = ntree, importance = TRUE, proximity = TRUE)$proximity
    say("importance", c(importance(fit, 1, scale = FALSE), importance(fit, 2)))
    best <- colnames(x)[genes][which.max(importance(fit, 1, scale = FALSE))]
    say("partial", do.call(partialPlot, list(fit, as.data.frame(x[, genes]), best, plot = FALSE))$y)
  }
  say("proximity", fit$proximity)
  groups <- if (kind == "classes") y else rep(1, nrow(x))
  say("outlier_r", outlier(fit$proximity, groups))
  raw <- 1 / rowSums((fit$proximity * outer(groups, groups, "=="))^2)
  away <- abs(raw - ave(raw, groups, FUN = median))
  say("outlier", away / ave(away, groups))
  say("mds", abs(cmdscale(1 - oob, 2)))
}

if (mode == "hunt") {
  n <- nrow(x); p <- ncol(x); B <- as.integer(args[6])
  set.seed(seed); plan <- list()
  for (b in 1:B) {
    train <- sort(sample.int(n, floor(0.8 * n))); genes <- sample.int(p, min(floor(p / 5), 1000))
    plan[[b]] <- list(train, genes, sample.int(714024, 1))
  }
  depth <- matrix(NA, p, B)
  for (b in 1:B) {
    train <- plan[[b]][[1]]; genes <- plan[[b]][[2]]; s <- plan[[b]][[3]]; d <- frame(genes)
    fit <- if (kind == "survival") survival_forest(d[train, ], s) else
      rfsrc(y ~ ., d[train, ], ntree = ntree, mtry = floor(sqrt(length(genes))), nsplit = 10, samptype = "swr", seed = -s)
    subtrees <- max.subtree(fit)
    depth[genes, b] <- subtrees$order[, 1]
    say("forest_depths", subtrees$order[, 1]); say("threshold", subtrees$threshold)
    say("paper_threshold", max.subtree(fit, conservative = TRUE)$threshold)
    say("test_error", as.matrix(predict(fit, d[-train, ], seed = -s)$err.rate)[ntree, 1])
  }
  means <- rowMeans(depth, na.rm = TRUE); drawn <- means[!is.nan(means)]
  say("mean_depth", drawn)
  z <- unlist(lapply(sets, function(genes) {
    own <- na.omit(means[genes]); m <- length(own); p <- length(drawn)
    if (m >= 2) (mean(own) - mean(drawn)) / sqrt(mean((drawn - mean(drawn))^2) / m * (p - m) / (p - 1))
  }))
  say("z", z); say("paper_pval", pnorm(z)); say("paper_padj", p.adjust(pnorm(z), "BH"))
}
