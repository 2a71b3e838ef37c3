# Single forests with all their parts, for the estimators and the port kit.
# A fitted forest leaves R as a `model`, its serialized bytes, so that any worker can predict from it.

as_model <- function(object) {
  bytes <- serialize(object, NULL, xdr = FALSE)
  bytes <- c(bytes, raw(-length(bytes) %% 4))
  readBin(bytes, "integer", length(bytes) / 4)
}

from_model <- function(model) {
  unserialize(writeBin(model, raw()))
}

# Each of `factors` holds a `column` (from 1) of level numbers, the number of `levels`, and whether they are `ordered`.
with_factors <- function(x, factors) {
  if (length(factors)) x <- as.data.frame(x)
  for (one in factors) {
    x[[one$column]] <- factor(x[[one$column]], levels = seq_len(one$levels), ordered = one$ordered)
  }
  x
}

uniform_draws <- function(seed, count) {
  seed_r(seed)
  stats::runif(count)
}

# The nodes of all trees, tree after tree in getTree()'s order.
random_forest_nodes <- function(forest) {
  used <- row(forest$bestvar) <= forest$ndbigtree[col(forest$bestvar)]
  classes <- !is.null(forest$treemap)
  list(
    counts = forest$ndbigtree, variable = forest$bestvar[used], split = forest$xbestsplit[used],
    left = (if (classes) forest$treemap[, 1, ] else forest$leftDaughter)[used],
    right = (if (classes) forest$treemap[, 2, ] else forest$rightDaughter)[used],
    prediction = forest$nodepred[used]
  )
}

fit_random_forest <- function(x, factors, outcome, seed, options) {
  fit <- grow_random_forest(with_factors(x, factors), outcome, seed, options, keep.inbag = TRUE)
  for_predict <- fit[intersect(c("type", "forest", "importance", "classes", "coefs"), names(fit))]
  c(summarise_random_forest(fit), list(
    model = as_model(structure(for_predict, class = class(fit))), nodes = random_forest_nodes(fit$forest),
    inbag = fit$inbag, proximity = fit$proximity, rsq = fit$rsq[fit$ntree], importance = fit$importance,
    importance_sd = fit$importanceSD, local_importance = fit$localImportance, coefs = fit$coefs
  ))
}

# Classes count from 0. Tied votes are broken at random, hence the seed.
apply_random_forest <- function(model, x, factors, seed, type) {
  loadNamespace("randomForest")
  seed_r(seed)
  predicted <- predict(from_model(model), named_columns(with_factors(x, factors)), type = type)
  if (is.factor(predicted)) as.integer(predicted) - 1L else unclass(predicted)
}

fit_rfsrc <- function(x, factors, outcome, seed, options) {
  fit <- grow_rfsrc(with_factors(x, factors), outcome, seed, options, membership = TRUE, save.memory = TRUE)
  forest <- fit$forest
  # As it comes, this function holds on to every variable of the call that grew the forest.
  forest$sampsize <- as.function(c(alist(x = ), forest$sampsize(fit$n)), baseenv())
  list(
    model = as_model(forest), curve = as.matrix(fit$err.rate)[, 1], predicted = fit$predicted.oob,
    times = fit$time.interest, survival = fit$survival.oob, hazard = fit$chf.oob,
    inbag = fit$inbag, proximity = fit$proximity, importance = fit$importance,
    nodes = list(
      variable = split_variables(fit), split = as.numeric(forest$nativeArray$contPT),
      words = as.integer(forest$nativeArray$mwcpSZ), bits = as.integer(forest$nativeFactorArray$mwcpPT)
    )
  )
}

# `part` names one element of predict()'s answer.
apply_rfsrc <- function(model, x, factors, seed, part) {
  predict_rfsrc(from_model(model), data.frame(named_columns(with_factors(x, factors))), seed)[[part]]
}

test_rfsrc <- function(model, x, factors, seed, outcome) {
  final_error(predict_rfsrc(from_model(model), rfsrc_data(with_factors(x, factors), outcome), seed))
}
