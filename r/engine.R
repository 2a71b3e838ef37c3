# The worker's entry point, and the values that every forest function shares.
# Names stay in Python: R sees numbers and generated column names.

run_task <- function(name, arguments) {
  warnings <- character()
  note <- function(condition) {
    warnings <<- union(warnings, trimws(conditionMessage(condition)))
    invokeRestart("muffleWarning")
  }
  tryCatch(
    list(value = withCallingHandlers(do.call(name, arguments), warning = note), warnings = warnings, error = NULL),
    error = function(condition) list(value = NULL, warnings = warnings, error = conditionMessage(condition))
  )
}

forest_packages <- c("randomForest", "randomForestSRC")

load_forest_packages <- function() {
  for (name in forest_packages) loadNamespace(name)
}

engine_versions <- function() {
  packages <- c(forest_packages, "e1071", "GSA", "ipred", "MASS", "nnet", "survival")
  packages <- packages[nzchar(vapply(packages, function(name) system.file(package = name), ""))]
  if (!all(forest_packages %in% packages)) {
    stop("this R lacks ", paste(setdiff(forest_packages, packages), collapse = " and "))
  }
  version <- function(name) read.dcf(system.file("DESCRIPTION", package = name), "Version")[[1]]
  c(list(R = as.character(getRversion())), sapply(packages, version, simplify = FALSE))
}

seed_r <- function(seed) {
  set.seed(seed, kind = "Mersenne-Twister", normal.kind = "Inversion", sample.kind = "Rejection")
}

# `outcome` holds `codes` from 0 and the number of `levels`, or `values`, or `time` and `event`.
# The result is a data frame with the column y, or the columns time and event.
as_outcome <- function(outcome) {
  if (!is.null(outcome$codes)) {
    data.frame(y = factor(outcome$codes + 1L, levels = seq_len(outcome$levels)))
  } else if (!is.null(outcome$values)) {
    data.frame(y = outcome$values)
  } else {
    data.frame(time = outcome$time, event = outcome$event)
  }
}

# `x` is a matrix, or a data frame where there are factors.
named_columns <- function(x) {
  colnames(x) <- paste0("x", seq_len(ncol(x)))
  x
}

# The mean of predict_rows(x) as each of `columns` in turn is held at each point of partialPlot's grid.
# Each call unpacks the whole forest, so several points share one, up to about 10,000 rows.
partial_dependence <- function(x, columns, predict_rows) {
  n <- nrow(x)
  lapply(columns, function(column) {
    values <- x[, column]
    grid <- seq(min(values), max(values), length = min(length(unique(values)), 51))
    effect <- lapply(split(grid, (seq_along(grid) - 1) %/% ceiling(1e4 / n)), function(points) {
      stacked <- x[rep(seq_len(n), length(points)), , drop = FALSE]
      stacked[, column] <- rep(points, each = n)
      predicted <- as.matrix(predict_rows(stacked))
      colMeans(array(predicted, c(n, length(points), ncol(predicted))))
    })
    list(grid = grid, effect = do.call(rbind, effect))
  })
}

# One score_forest() answer for each column of `orders`, with the outcome's samples (from 0) taken in that order.
score_shuffled <- function(score_forest, x, outcome, seed, options, orders, ...) {
  by_sample <- function(values, names, order) {
    names <- intersect(names, names(values))
    values[names] <- lapply(values[names], `[`, order + 1L)
    values
  }
  lapply(seq_len(ncol(orders)), function(i) {
    shuffled <- by_sample(outcome, c("codes", "values", "time", "event"), orders[, i])
    do.call(score_forest, list(x, shuffled, seed, by_sample(options, c("strata", "weights"), orders[, i]), ...))
  })
}
