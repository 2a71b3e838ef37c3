# References for `enrich` and `compare`, by R's own tests, GSA::GSA and ipred::errorest.
#
#     Rscript other_methods.R FOLDER WHAT KIND SEED [NUMBER...]
#
# FOLDER holds x.f64, y.f64 and sets.txt (each line a set's columns, from 1), and is given answer.f64, by rows.
arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[1]
kind <- arguments[3]
seed <- as.integer(arguments[4])
numbers <- as.numeric(arguments[-(1:4)])

read_matrix <- function(name) {
  values <- readBin(file.path(folder, name), "double", 1e8, endian = "little")
  matrix(values[-1], nrow = values[1])
}
x <- read_matrix("x.f64")
y <- read_matrix("y.f64")
sets <- lapply(strsplit(readLines(file.path(folder, "sets.txt")), " "), as.integer)
n <- nrow(x)

# A row per gene: its statistic and p-value.
genes <- function(outcome = y) {
  t(apply(x, 2, function(gene) {
    if (kind == "survival") {
      fit <- survival::coxph(survival::Surv(outcome[, 1], outcome[, 2]) ~ gene)
      return(c(sign(coef(fit)) * sqrt(fit$score), summary(fit)$sctest[["pvalue"]]))
    }
    test <- if (kind == "regression") {
      cor.test(gene, outcome[, 1])
    } else if (max(outcome) == 2) {
      t.test(gene[outcome == 2], gene[outcome == 1])
    } else {
      oneway.test(gene ~ factor(outcome[, 1]), var.equal = TRUE)
    }
    c(test$statistic, test$p.value)
  }))
}

# A row per set: its significant genes, Fisher's p-value and the random-set z.
set_scores <- function(outcome = y) {
  tested <- genes(outcome)
  hit <- factor(tested[, 2] < 0.05, c(TRUE, FALSE))
  score <- if (kind == "classes" && max(y) > 2) sqrt(tested[, 1]) else abs(tested[, 1])
  p <- length(score)
  t(sapply(sets, function(set) {
    m <- length(set)
    inside <- factor(seq_len(p) %in% set, c(TRUE, FALSE))
    z <- (mean(score[set]) - mean(score)) / sqrt(mean((score - mean(score))^2) / m * (p - m) / (p - 1))
    c(sum(hit[set] == TRUE), fisher.test(inside, hit, alternative = "greater")$p.value, z)
  }))
}

# The same three scores, and then their permutation p-values.
shuffled <- function(count = numbers[1]) {
  observed <- set_scores()
  set.seed(seed)
  as_good <- 0
  for (i in seq_len(count)) {
    gain <- (set_scores(y[sample.int(n), , drop = FALSE]) - observed) %*% diag(c(1, -1, 1))
    as_good <- as_good + (gain >= -1e-12)
  }
  cbind(observed, (as_good + 1) / (count + 1))
}

maxmean <- function(count = numbers[1]) {
  type <- c(classes = "Two class unpaired", regression = "Quantitative", survival = "Survival")[[kind]]
  if (kind == "classes" && max(y) > 2) type <- "Multiclass"
  fit <- GSA::GSA(
    t(x), y[, 1], lapply(sets, as.character), as.character(seq_len(ncol(x))),
    resp.type = type, censoring.status = if (kind == "survival") y[, 2],
    random.seed = seed, minsize = 2, nperms = count
  )
  cbind(fit$GSA.scores, fit$pvalues.hi, fit$pvalues.lo)
}

# Subramanian et al.'s (2005) enrichment score, on their signal-to-noise ratio for two classes.
gsea <- function() {
  score <- if (kind == "classes") {
    spread <- function(values) max(sd(values), 0.2 * abs(mean(values)))
    apply(x, 2, function(g) (mean(g[y == 2]) - mean(g[y == 1])) / (spread(g[y == 2]) + spread(g[y == 1])))
  } else {
    genes()[, 1]
  }
  ranked <- order(score, decreasing = TRUE)
  cbind(sapply(sets, function(set) {
    inside <- ranked %in% set
    walk <- cumsum(inside * abs(score[ranked])) / sum(abs(score[set])) - cumsum(!inside) / sum(!inside)
    walk[which.max(abs(walk))]
  }))
}

# On the first set, a row a classifier: its mean cross-validated error, their SD, and its .632+ error.
classifiers <- function(folds = numbers[1], repeats = numbers[2], draws = numbers[3], costs = numbers[-(1:3)]) {
  d <- data.frame(y = factor(y[, 1]), x[, sets[[1]]])
  set.seed(seed)
  tests <- lapply(seq_len(repeats), function(r) split(unlist(split(s <- sample.int(n), d$y[s])), (1:n - 1) %% folds))
  set.seed(seed)
  trains <- lapply(seq_len(draws), function(b) sort(sample.int(n, n, TRUE)))
  svm <- function(train, new) {
    accuracy <- sapply(costs, function(cost) {
      set.seed(seed)
      e1071::svm(y ~ ., train, cost = cost, cross = 5)$tot.accuracy
    })
    predict(e1071::svm(y ~ ., train, cost = costs[which.max(accuracy)]), new)
  }
  models <- list(
    function(train, new) predict(randomForest::randomForest(y ~ ., train), new),
    function(train, new) predict(MASS::lda(y ~ ., train), new)$class,
    function(train, new) predict(nnet::nnet(y ~ ., train, size = 3, trace = FALSE), new, type = "class"),
    function(train, new) predict(ipred::bagging(y ~ ., train), new),
    svm,
    function(train, new) predict(ipred::ipredknn(y ~ ., train, k = 1), new, type = "class"),
    function(train, new) predict(ipred::ipredknn(y ~ ., train, k = 3), new, type = "class"),
    function(train, new) predict(e1071::naiveBayes(y ~ ., train), new)
  )
  t(sapply(models, function(model) {
    # errorest asks for every sample's class and reads only those left out. Only those may draw on the random stream.
    predict_left_out <- function(object, newdata) {
      rows <- setdiff(1:n, floor(as.numeric(rownames(object))))
      if (!length(rows)) rows <- 1:n
      set.seed(seed)
      replace(factor(rep(NA, n), levels(d$y)), rows, as.character(model(object, newdata[rows, ])))
    }
    error <- function(estimator, ...) {
      ipred::errorest(
        y ~ ., d,
        model = function(formula, data) data, predict = predict_left_out, estimator = estimator,
        est.para = ipred::control.errorest(...)
      )$error
    }
    cv <- sapply(tests, function(test) error("cv", k = folds, list.tindx = test))
    c(mean(cv), sd(cv), error("632plus", nboot = draws, list.tindx = trains))
  }))
}

writeBin(as.numeric(t(do.call(arguments[2], list()))), file.path(folder, "answer.f64"), endian = "little")
