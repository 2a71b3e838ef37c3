# Forests of the randomForestSRC package: for survival, and for hunting with any outcome.

rfsrc_data <- function(x, outcome) {
  data.frame(as_outcome(outcome), named_columns(x))
}

# `options` and `...` are rfsrc's own arguments. Importance draws on R's generator too, so both are seeded.
grow_rfsrc <- function(x, outcome, seed, options, ..., subjects = NULL) {
  data <- rfsrc_data(x, outcome)
  if (is.factor(data[["y"]])) data$y <- droplevels(data$y)
  formula <- if (is.null(outcome$time)) y ~ . else Surv(time, event) ~ .
  environment(formula) <- globalenv()
  seed_r(seed)
  if (!is.null(subjects)) {
    options <- c(options, list(bootstrap = "by.user", samp = subject_inbag(subjects, options$ntree)))
  }
  do.call(randomForestSRC::rfsrc, c(list(formula, data = quote(data), seed = -seed), options, list(...)))
}

predict_rfsrc <- function(fit, data, seed, ...) {
  seed_r(seed)
  randomForestSRC::predict.rfsrc(fit, data, seed = -seed, ...)
}

final_error <- function(fit) {
  errors <- as.matrix(fit$err.rate)
  errors[nrow(errors), 1]
}

# The variable (from 1; 0 for a leaf) at each node, tree after tree in pre-order.
split_variables <- function(fit) {
  as.integer(fit$forest$nativeArray$parmID)
}

# save.memory keeps no curves in the leaves, which would grow with samples times event times. The trees are the same.
score_rfsrc <- function(x, outcome, seed, options, subjects = NULL) {
  block <- ceiling(options$ntree / 20)
  fit <- grow_rfsrc(x, outcome, seed, options, save.memory = TRUE, block.size = block, subjects = subjects)
  list(curve = as.numeric(fit$err.rate), predicted = fit$predicted.oob, splits = sum(fit$leaf.count - 1))
}

explain_rfsrc <- function(x, outcome, seed, options, partial, proximity = TRUE, subjects = NULL) {
  fit <- grow_rfsrc(
    x, outcome, seed, options,
    save.memory = TRUE, importance = "permute", membership = proximity, subjects = subjects
  )
  columns <- utils::head(order(-fit$importance), partial)
  predict_rows <- function(x) predict_rfsrc(fit, as.data.frame(x), seed)$predicted
  list(
    importance = as.matrix(fit$importance), split_variables = split_variables(fit),
    leaves = fit$membership, inbag = fit$inbag,
    partial_columns = columns - 1L, partial = partial_dependence(named_columns(x), columns, predict_rows)
  )
}

transfer_rfsrc <- function(x, outcome, seed, options, new_x) {
  fit <- grow_rfsrc(x, outcome, seed, options, save.memory = TRUE, perf.type = "none")
  list(predicted = predict_rfsrc(fit, data.frame(named_columns(new_x)), seed)$predicted)
}

# One replicate of a hunt. There is no test error without `test_outcome`.
hunt_rfsrc <- function(x, outcome, seed, options, test_x = NULL, test_outcome = NULL) {
  fit <- grow_rfsrc(x, outcome, seed, options, save.memory = TRUE, perf.type = "none")
  test_error <- NA_real_
  if (!is.null(test_outcome)) {
    test_error <- final_error(predict_rfsrc(fit, rfsrc_data(test_x, test_outcome), seed, perf.type = "default"))
  }
  list(split_variables = split_variables(fit), test_error = as.numeric(test_error))
}
