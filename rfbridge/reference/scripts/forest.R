# A variable's depth in one tree: that of its first split, or the tree's greatest depth if it has none.
tree_depths <- function(tree) {
  depth <- numeric(nrow(tree))
  for (node in which(tree$left > 0)) depth[c(tree$left[node], tree$right[node])] <- depth[node] + 1
  vapply(seq_along(variables), function(j) min(depth[tree$variable == j], max(depth)), 0)
}

# The rows of getTree(fit, k), which itself fails on a tree of one node.
tree_nodes <- function(k, forest) {
  node <- seq_len(forest$ndbigtree[k])
  left <- if (is.null(forest$treemap)) forest$leftDaughter[node, k] else forest$treemap[node, 1, k]
  right <- if (is.null(forest$treemap)) forest$rightDaughter[node, k] else forest$treemap[node, 2, k]
  data.frame(
    tree = k, node, left, right, variable = forest$bestvar[node, k] * (left > 0), split = forest$xbestsplit[node, k],
    prediction = ifelse(left > 0, NA, forest$nodepred[node, k])
  )
}

if (settings$method == "randomForest") {
  write_draws()
  fit <- grow_random_forest(x, outcome$y, settings$seed, c(arguments, keep.inbag = TRUE))
  write_inbag(fit$inbag, samples)
  trees <- lapply(seq_len(fit$ntree), tree_nodes, fit$forest)
  nodes <- do.call(rbind, trees)
  label <- if (settings$outcome == "classes") function(level) classes[as.integer(level)] else identity
  left_bits <- function(i) nodes$split[i] %/% 2^(0:52) %% 2
  splits <- split_columns(x, variables, nodes$variable, nodes$split, left_bits)
  write_stage("trees", nodes[1:4], splits, prediction = label(nodes$prediction))
  depths <- lapply(Filter(function(tree) nrow(tree) > 1, trees), tree_depths)
  write_stage("depths", variable = variables, minimal_depth = Reduce(`+`, depths, 0) / length(depths))
  predictions <- data.frame(sample = samples, prediction = label(fit$predicted))
  if (settings$outcome == "classes") {
    predictions[paste0("votes_", classes)] <- as.data.frame(unclass(fit$votes))
    measures <- c(paste0("mean_decrease_accuracy", c(paste0("_", classes), "")), "mean_decrease_gini")
    error <- fit$err.rate[fit$ntree, "OOB"]
  } else {
    measures <- c("inc_mse", "inc_node_purity")
    error <- fit$mse[fit$ntree]
  }
  write_stage("oob_predictions", predictions)
} else {
  fit <- grow_rfsrc(data.frame(outcome, x), settings$seed, c(arguments, membership = TRUE))
  write_rfsrc(fit, samples, variables)
  hazard <- t(matrix(fit$chf.oob, length(samples)))
  step <- c(row(hazard))
  write_stage("oob_hazard", sample = samples[col(hazard)], step, time = fit$time.interest[step], hazard = c(hazard))
  measures <- "importance"
  error <- fit$err.rate[fit$ntree]
}

if (!is.null(fit$importance)) {
  importance <- as.data.frame(fit$importance)
  write_stage("importance", variable = variables, setNames(importance, tail(measures, ncol(importance))))
}
if (!is.null(fit$proximity)) write_stage("proximity", sample = samples, setNames(data.frame(fit$proximity), samples))
write_stage("scores", score = "oob_error", value = error)
