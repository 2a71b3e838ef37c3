write_draws()
plan <- hunt_plan(x, arguments$replicates, arguments$genes_per_forest)
spaced <- function(part) vapply(plan, function(step) paste(step[[part]], collapse = " "), "")
write_stage(
  "plan",
  replicate = seq_along(plan), seed = spaced("seed"), samples = spaced("samples"), genes = spaced("genes")
)

arguments <- c(arguments[setdiff(names(arguments), c("replicates", "genes_per_forest"))], membership = TRUE)
write_first <- function(fit) write_rfsrc(fit, samples[plan[[1]]$samples], variables[plan[[1]]$genes])
replicates <- c(list(hunt_replicate(plan[[1]], x, arguments, write_first)), lapply(plan[-1], hunt_replicate, x, arguments))
drawn <- sapply(plan, `[[`, "genes")
depths <- sapply(replicates, `[[`, "depths")
write_stage("forest_depths", replicate = c(col(drawn)), gene = variables[drawn], minimal_depth = c(depths))
write_stage("forests", hunt_forests(replicates))

genes <- hunt_genes(plan, replicates, variables)
write_stage("genes", genes)

members <- read_text("inputs/sets.tsv")
sets <- split(match(members$gene, variables), factor(members$pathway, unique(members$pathway)))
write_stage("pathways", hunt_pathways(sets, genes$mean_depth, settings$min_size))
