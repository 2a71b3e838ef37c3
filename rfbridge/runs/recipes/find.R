# The forests on many genes. Each round deals out the genes of the sets, and an even sample of the others.
if (settings$outcome == "regression") outcome$y <- (outcome$y - settings$shift) * settings$scale
others <- setdiff(seq_len(ncol(x)), unlist(sets))
pool <- sort(c(unique(unlist(sets)), others[(seq_along(others) - 1) %% settings$other_step == 0]))
set.seed(settings$seed)
plan <- unlist(recursive = FALSE, lapply(seq_len(settings$rounds), function(round) {
  hands <- split(pool[sample.int(length(pool))], rep_len(seq_len(settings$forests_per_round), length(pool)))
  lapply(hands, function(genes) list(samples = seq_len(nrow(x)), genes = genes, seed = sample.int(714024, 1)))
}))
replicates <- lapply(plan, hunt_replicate, x, list(ntree = settings$depth_ntree))
write_result(hunt_genes(plan, replicates, gene_names)[pool, c("gene", "centred_depth")], "gene_scores")
