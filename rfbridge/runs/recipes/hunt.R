if (settings$outcome == "regression") outcome$y <- (outcome$y - settings$shift) * settings$scale
varying <- which(apply(x, 2, function(gene) any(gene != gene[1])))
x <- x[, varying]
plan <- hunt_plan(x, settings$replicates, settings$genes_per_forest, subject)
replicates <- lapply(plan, hunt_replicate, x, c(forest_options, ntree = settings$ntree))
write_result(transform(hunt_forests(replicates), test_error = test_error / settings$scale^2), "forests")

genes <- hunt_genes(plan, replicates, gene_names[varying])
write_result(genes[genes$n_forests > 0, ], "genes")

scores <- hunt_pathways(lapply(sets, match, varying), genes$mean_depth, 1)
write_result(scores[match(pathways$pathway, names(sets)), ], "pathways")
