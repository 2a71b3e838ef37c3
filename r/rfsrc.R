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

# A forest's times of interest set the points of its curves, and leave its trees unchanged.
# One grown with save.memory keeps no curves in its leaves, so predict() takes whichever times it is given here.
with_times <- function(fit, times) {
  forest <- fit$forest
  forest$event.info$time.interest <- forest$time.interest <- times
  forest
}

score_rfsrc <- function(x, outcome, seed, options, subjects = NULL) {
  block <- ceiling(options$ntree / 20)
  fit <- grow_rfsrc(x, outcome, seed, options, forest = FALSE, block.size = block, subjects = subjects)
  list(curve = as.numeric(fit$err.rate), predicted = fit$predicted.oob, splits = sum(fit$leaf.count - 1))
}

# Leaves by trees: each leaf's mortality, the sum over the times of interest of its in-bag Nelson-Aalen estimate.
leaf_mortality <- function(fit, outcome) {
  later_times <- length(fit$time.interest) - findInterval(outcome$time, fit$time.interest, left.open = TRUE)
  latest_first <- order(-outcome$time)
  vapply(seq_len(fit$ntree), function(tree) {
    rows <- latest_first[fit$inbag[latest_first, tree] > 0]
    leaf <- factor(fit$membership[rows, tree], seq_len(max(fit$leaf.count)))
    counts <- fit$inbag[rows, tree]
    at_risk <- unsplit(lapply(split(seq_along(rows), leaf), function(own) {
      times <- -outcome$time[rows[own]]
      cumsum(counts[own])[findInterval(times, times)]
    }), leaf)
    vapply(split(counts * outcome$event[rows] / at_risk * later_times[rows], leaf), sum, 0)
  }, numeric(max(fit$leaf.count)))
}

# A function that gives predict()'s mortality for any rows. predict() would add up each row's whole curves in every
# tree, so it is asked only for their leaves, with one time of interest.
mortality_of <- function(fit, outcome, seed) {
  mortality <- matrix(leaf_mortality(fit, outcome), ncol = fit$ntree)
  forest <- with_times(fit, fit$time.interest[1])
  function(x) {
    leaves <- predict_rfsrc(forest, as.data.frame(x), seed, membership = TRUE)$membership
    rowMeans(matrix(mortality[c(leaves + (col(leaves) - 1L) * nrow(mortality))], nrow(x)))
  }
}

explain_rfsrc <- function(x, outcome, seed, options, partial, proximity = TRUE, subjects = NULL) {
  fit <- grow_rfsrc(
    x, outcome, seed, options,
    save.memory = TRUE, importance = "permute", membership = proximity || partial > 0, subjects = subjects
  )
  columns <- utils::head(order(-fit$importance), partial)
  predict_rows <- if (partial > 0) mortality_of(fit, outcome, seed)
  list(
    importance = as.matrix(fit$importance), split_variables = split_variables(fit),
    leaves = if (proximity) fit$membership, inbag = if (proximity) fit$inbag,
    partial_columns = columns - 1L, partial = partial_dependence(named_columns(x), columns, predict_rows)
  )
}

transfer_rfsrc <- function(x, outcome, seed, options, new_x) {
  fit <- grow_rfsrc(x, outcome, seed, options, save.memory = TRUE, perf.type = "none")
  list(predicted = predict_rfsrc(fit, data.frame(named_columns(new_x)), seed)$predicted)
}

# One replicate of a hunt. There is no test error without `test_outcome`.
hunt_rfsrc <- function(x, outcome, seed, options, test_x = NULL, test_outcome = NULL) {
  every_time <- isTRUE(options$ntime == 0)
  if (every_time) options$ntime <- 2 # The training samples' curves are never read.
  fit <- grow_rfsrc(x, outcome, seed, options, save.memory = TRUE, perf.type = "none")
  test_error <- NA_real_
  if (!is.null(test_outcome)) {
    times <- sort(unique(outcome$time[outcome$event > 0]))
    forest <- if (every_time) with_times(fit, times) else fit$forest
    forest$xvar <- list(x) # predict() makes a matrix of this list, and takes 25 microseconds for each of its items.
    tested <- predict_rfsrc(forest, rfsrc_data(test_x, test_outcome), seed, perf.type = "default")
    if (every_time && length(tested$time.interest) != length(times)) stop("this randomForestSRC is not supported")
    test_error <- final_error(tested)
  }
  list(split_variables = split_variables(fit), test_error = as.numeric(test_error))
}
