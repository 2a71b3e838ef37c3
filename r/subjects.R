# Forests that hold out whole subjects. `subjects` numbers each sample's subject from 0, in order of appearance.

# For rfsrc's bootstrap = "by.user". Each tree gets every sample of 63.2% of the subjects, and more draws from those
# to make up the number of samples, as the columns must have equal sums.
subject_inbag <- function(subjects, ntree) {
  n <- length(subjects)
  count <- max(subjects) + 1
  replicate(ntree, {
    rows <- which((subjects + 1) %in% sample.int(count, round(0.632 * count)))
    tabulate(c(rows, rows[sample.int(length(rows), n - length(rows), replace = TRUE)]), n)
  })
}

# randomForest cannot be told its bags, so the trees are shared out among small forests. In each round the subjects
# are dealt into three folds, and a forest on two folds predicts the third. The result has visit(fit, test) for each.
# A `sampsize` stands for equal draws from each class. `fit` is NULL where there is nothing to learn.
fold_forests <- function(x, y, seed, options, subjects, most_rounds, visit, ...) {
  rounds <- max(1, min(most_rounds, options$ntree %/% 75))
  trees <- matrix(diff(round(seq(0, options$ntree, length.out = 3 * rounds + 1))), 3)
  first <- which(!duplicated(subjects))
  group <- if (is.factor(y)) as.integer(y[first]) else integer(length(first))
  seed_r(seed)
  unlist(recursive = FALSE, lapply(seq_len(rounds), function(round) {
    shuffled <- sample.int(length(first))
    fold <- replace(group, shuffled[order(group[shuffled])], rep_len(1:3, length(first)))[subjects + 1]
    lapply(1:3, function(k) {
      test <- fold == k
      known <- x[!test, , drop = FALSE]
      target <- if (is.factor(y)) droplevels(y[!test]) else y[!test]
      own <- replace(options, "ntree", trees[k, round])
      for (name in intersect(c("classwt", "cutoff"), names(own))) own[[name]] <- own[[name]][levels(y) %in% target]
      if (!is.null(own$sampsize)) own$sampsize <- rep(min(table(target)), nlevels(target))
      learns <- any(target != target[1]) && any(known != rep(known[1, ], each = nrow(known)))
      call <- c(list(quote(known), quote(target), xtest = quote(x[test, , drop = FALSE])), own, list(...))
      visit(if (learns) suppressWarnings(do.call(randomForest::randomForest, call)), test)
    })
  }))
}

# Samples by classes, or one column for a measurement: the sum over a forest's trees.
tree_sums <- function(fit, y, predicted) {
  if (!is.factor(y)) {
    return(as.matrix(predicted * fit$ntree))
  }
  sums <- matrix(0, nrow(predicted), nlevels(y))
  sums[, match(fit$classes, levels(y))] <- predicted
  sums
}

# As summarise_random_forest(), with an error at the end of each round. Tied votes go to the first class.
score_by_subject <- function(x, y, seed, options, subjects) {
  total <- matrix(0, length(y), max(nlevels(y), 1))
  times <- numeric(length(y))
  curve <- rep(NA_real_, options$ntree)
  predicted <- function() {
    if (!is.factor(y)) {
      return(total[, 1] / times)
    }
    weighed <- total / rep(if (is.null(options$cutoff)) 1 else options$cutoff, each = length(y))
    ifelse(times > 0, max.col(weighed, "first") - 1, NA_real_)
  }
  losses <- function() if (is.factor(y)) predicted() != as.integer(y) - 1 else (predicted() - y)^2
  forests <- grown <- 0
  fold_forests(x, y, seed, options, subjects, 40, keep.forest = FALSE, norm.votes = FALSE, function(fit, test) {
    if (!is.null(fit)) {
      total[test, ] <<- total[test, ] + tree_sums(fit, y, if (is.factor(y)) fit$test$votes else fit$test$predicted)
      times[test] <<- times[test] + fit$ntree
      grown <<- grown + fit$ntree
    }
    forests <<- forests + 1
    if (forests %% 3 == 0) curve[grown] <<- mean(losses(), na.rm = TRUE)
    NULL
  })
  error <- curve[options$ntree] <- mean(losses(), na.rm = TRUE)
  if (!is.factor(y)) {
    return(list(curve = curve, var_explained = 100 * (1 - error / mean((y - mean(y))^2)), predicted = predicted()))
  }
  by_class <- as.numeric(tapply(losses(), y, mean, na.rm = TRUE))
  list(curve = curve, class_errors = by_class, votes = total / times, predicted = predicted(), oob_times = times)
}

# The mean prediction of a forest's trees: shares of votes, or a measurement.
tree_means <- function(fit, y, x) {
  predicted <- if (is.factor(y)) predict(fit, x, type = "vote", norm.votes = FALSE) else predict(fit, x)
  tree_sums(fit, y, predicted) / fit$ntree
}

# What explain_random_forest() reads from one forest. A gene's importance is the loss on held-out subjects when it
# takes the values of samples drawn at random: in the share of trees that are right, or in squared error.
explain_by_subject <- function(x, y, seed, options, subjects) {
  parts <- fold_forests(x, y, seed, options, subjects, 10, keep.forest = TRUE, function(fit, test) {
    if (is.null(fit)) {
      return(NULL)
    }
    rows <- which(test)
    loss <- function(new) {
      means <- tree_means(fit, y, new)
      truth <- rep_len(y[rows], nrow(new))
      each <- if (is.factor(y)) -means[cbind(seq_along(truth), as.integer(truth))] else (means[, 1] - truth)^2
      colMeans(matrix(each, length(rows)))
    }
    used <- which(fit$importance[, 1] > 0)
    donors <- matrix(sample.int(nrow(x), length(rows) * length(used), replace = TRUE), length(rows))
    state <- .Random.seed # predict() draws to break ties, which must not move the later forests
    before <- loss(x[rows, , drop = FALSE])
    rise <- numeric(ncol(x))
    for (part in split(seq_along(used), (seq_along(used) - 1) %/% ceiling(2e6 / length(rows) / ncol(x)))) {
      stacked <- x[rep(rows, length(part)), , drop = FALSE]
      columns <- rep(used[part], each = length(rows))
      stacked[cbind(seq_along(columns), columns)] <- x[cbind(c(donors[, part]), columns)]
      rise[used[part]] <- loss(stacked) - before
    }
    assign(".Random.seed", state, globalenv())
    list(fit = fit, importance = cbind(rise, fit$importance[, 1]), inbag = matrix(!test, nrow(x), fit$ntree))
  })
  parts <- Filter(length, parts)
  if (!length(parts)) stop("no two thirds of the subjects differ in both genes and outcome")
  mean_of <- function(value) Reduce(`+`, lapply(parts, value)) / length(parts)
  list(
    importance = mean_of(function(part) part$importance),
    inbag = do.call(cbind, lapply(parts, `[[`, "inbag")) + 0L,
    leaves = function() do.call(cbind, lapply(parts, function(part) leaves_of(part$fit, x))),
    predict = function(new) mean_of(function(part) tree_means(part$fit, y, new))
  )
}
