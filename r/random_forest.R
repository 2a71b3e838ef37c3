# Forests of the randomForest package, for classes and measurements.

# `options` and `...` are randomForest's own arguments.
grow_random_forest <- function(x, outcome, seed, options, ...) {
  x <- named_columns(x)
  y <- as_outcome(outcome)$y
  seed_r(seed)
  do.call(randomForest::randomForest, c(list(x = quote(x), y = quote(y)), options, list(...)))
}

# `curve` is the out-of-bag error after each tree. `predicted` classes count from 0.
summarise_random_forest <- function(fit) {
  if (fit$type == "classification") {
    list(
      curve = fit$err.rate[, 1], class_errors = fit$err.rate[fit$ntree, -1], votes = unclass(fit$votes),
      predicted = as.numeric(fit$predicted) - 1, oob_times = fit$oob.times
    )
  } else {
    list(curve = fit$mse, var_explained = 100 * fit$rsq[fit$ntree], predicted = fit$predicted)
  }
}

score_random_forest <- function(x, outcome, seed, options, subjects = NULL) {
  if (!is.null(subjects)) {
    return(score_by_subject(named_columns(x), as_outcome(outcome)$y, seed, options, subjects))
  }
  summarise_random_forest(grow_random_forest(x, outcome, seed, options, keep.forest = FALSE))
}

# Samples by trees: the node in which each sample ends.
leaves_of <- function(fit, x) {
  attr(predict(fit, x, nodes = TRUE), "nodes")
}

# corr.bias is fitted on the centred outcome, and predict() applies it as if it were not.
with_centred_bias <- function(fit, outcome) {
  if (!is.null(fit$coefs)) fit$coefs[1] <- fit$coefs[1] + (1 - fit$coefs[2]) * mean(outcome$values)
  fit
}

explain_by_sample <- function(x, outcome, seed, options, keep) {
  fit <- grow_random_forest(x, outcome, seed, options, importance = TRUE, keep.forest = keep, keep.inbag = keep)
  fit <- with_centred_bias(fit, outcome)
  list(
    importance = fit$importance[, ncol(fit$importance) - 1:0, drop = FALSE], inbag = fit$inbag,
    leaves = function() leaves_of(fit, x),
    predict = function(new) if (fit$type == "regression") predict(fit, new) else unclass(predict(fit, new, "prob"))
  )
}

# Unscaled importance, partial dependence on the `partial` most important genes, and what proximities are made from.
explain_random_forest <- function(x, outcome, seed, options, partial, proximity = TRUE, subjects = NULL) {
  x <- named_columns(x)
  forest <- if (is.null(subjects)) {
    explain_by_sample(x, outcome, seed, options, keep = proximity || partial > 0)
  } else {
    explain_by_subject(x, as_outcome(outcome)$y, seed, options, subjects)
  }
  columns <- utils::head(order(-forest$importance[, 1]), partial)
  predict_rows <- function(new) {
    predicted <- forest$predict(new)
    if (is.null(outcome$codes)) {
      return(predicted)
    }
    logs <- log(ifelse(predicted == 0, .Machine$double.eps, predicted))
    logs - rowMeans(logs)
  }
  list(
    importance = forest$importance, leaves = if (proximity) forest$leaves(), inbag = if (proximity) forest$inbag,
    partial_columns = columns - 1L, partial = partial_dependence(x, columns, predict_rows)
  )
}

# The predictions for `new_x` of the forest that score_random_forest() grows. Giving it as xtest would change the trees.
transfer_random_forest <- function(x, outcome, seed, options, new_x) {
  fit <- with_centred_bias(grow_random_forest(x, outcome, seed, options), outcome)
  new_x <- named_columns(new_x)
  if (fit$type == "regression") {
    return(list(predicted = predict(fit, new_x)))
  }
  votes <- unclass(predict(fit, new_x, "prob"))
  list(votes = votes, predicted = max.col(votes / rep(fit$forest$cutoff, each = nrow(votes)), "first") - 1)
}
