forest <- function(genes, ntree, importance = FALSE) {
  arguments <- c(forest_options, ntree = ntree)
  if (settings$outcome == "survival") {
    data <- data.frame(outcome, x[, genes, drop = FALSE])
    arguments$importance <- if (importance) "permute" else FALSE
    return(grow_rfsrc(data, settings$seed, rfsrc_arguments(data, arguments)))
  }
  arguments <- c(arguments, importance = importance, keep.forest = FALSE)
  grow_random_forest(x[, genes, drop = FALSE], outcome$y, settings$seed, arguments)
}

scores <- lapply(seq_len(nrow(pathways)), function(row) {
  genes <- sets[[pathways$pathway[row]]]
  ntree <- as.integer(pathways$ntree[row])
  fit <- forest(genes, ntree)
  score <- switch(settings$outcome,
    classes = list(oob_error = fit$err.rate[[ntree, "OOB"]]),
    regression = list(var_explained = 100 * fit$rsq[ntree], mse = fit$mse[ntree]),
    survival = list(oob_error = fit$err.rate[ntree])
  )
  data.frame(pathway = pathways$pathway[row], size = length(genes), ntree = ntree, score)
})
write_result(do.call(rbind, scores), "pathways")

importances <- lapply(head(pathways$pathway, settings$top), function(pathway) {
  genes <- sets[[pathway]]
  found <- forest(genes, settings$importance_ntree, importance = TRUE)$importance
  columns <- switch(settings$outcome,
    classes = list(mean_decrease_accuracy = found[, ncol(found) - 1], mean_decrease_gini = found[, ncol(found)]),
    regression = list(inc_mse = found[, 1], inc_node_purity = found[, 2]),
    survival = list(importance = found)
  )
  data.frame(pathway = pathway, gene = gene_names[genes], lapply(columns, as.numeric))
})
if (length(importances)) write_result(do.call(rbind, importances), "genes")
