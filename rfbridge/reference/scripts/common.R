output <- c(commandArgs(trailingOnly = TRUE), file.path(folder, "replayed"))[1]
dir.create(output, showWarnings = FALSE, recursive = TRUE)

write_stage <- function(name, ...) {
  table <- data.frame(..., check.names = FALSE, row.names = NULL)
  text <- which(vapply(table, is.character, TRUE))
  table[] <- lapply(table, function(v) if (is.double(v)) ifelse(is.na(v), NA, sprintf("%.17g", v)) else v)
  names(table) <- paste0('"', gsub('"', '""', names(table)), '"')
  path <- file.path(output, paste0(name, ".tsv"))
  writeLines(paste(names(table), collapse = "\t"), path)
  write.table(table, path, TRUE, text, "\t", na = "", row.names = FALSE, col.names = FALSE, qmethod = "double")
}

# Names come from x.tsv and y.tsv, and numbers from exact.txt. The forests see the columns x1, x2, ...
y <- read_text("inputs/y.tsv")
samples <- y$sample
variables <- names(read_text("inputs/x.tsv", nrows = 1))[-1]
numbers <- sapply(read_text("inputs/exact.txt", header = FALSE), as.numeric)
outcome <- as_outcome(numbers)
classes <- y$class[match(levels(outcome$y), y$level)]
x <- setNames(data.frame(numbers[, -seq_along(outcome), drop = FALSE]), paste0("x", seq_along(variables)))
for (i in seq_along(settings$factors)) {
  column <- settings$factors[i]
  x[[column]] <- factor(x[[column]], seq_len(settings$levels[i]), ordered = settings$ordered[i])
}

write_draws <- function() {
  set.seed(settings$seed)
  write_stage("draws", draw = 1:700, value = runif(700))
}
write_inbag <- function(inbag, samples) {
  write_stage("inbag", tree = c(col(inbag)), sample = samples[row(inbag)], count = c(inbag))
}

# The columns that say how each node splits. left_bits(i) has a 1 for each level that node i sends left.
split_columns <- function(x, variables, variable, split, left_bits) {
  left_levels <- character(length(variable))
  for (i in which(variable %in% which(vapply(x, is.factor, TRUE)))) {
    column <- x[[variable[i]]]
    levels <- seq_len(nlevels(column))
    left <- if (is.ordered(column)) levels <= split[i] else left_bits(i)[levels] == 1
    left_levels[i] <- paste(levels[left], collapse = " ")
    if (!is.ordered(column)) split[i] <- NA
  }
  data.frame(variable = c("", variables)[variable + 1], split = ifelse(variable > 0, split, NA_real_), left_levels)
}

minimal_depths <- function(fit) {
  if (all(fit$leaf.count == 1)) rep(NA_real_, ncol(fit$xvar)) else randomForestSRC::max.subtree(fit)$order[, 1]
}

# rfsrc lists each tree's nodes in pre-order: the left daughter comes next, and the right after the left's subtree.
write_rfsrc <- function(fit, samples, variables) {
  nodes <- fit$forest$nativeArray
  node <- sequence(rle(nodes$treeID)$lengths)
  splits <- nodes$parmID > 0
  right <- integer(nrow(nodes))
  waiting <- integer()
  for (i in seq_along(node)) {
    if (node[i] > 1 && !splits[i - 1]) {
      right[waiting[1]] <- node[i]
      waiting <- waiting[-1]
    }
    if (splits[i]) waiting <- c(i, waiting)
  }
  last_word <- cumsum(nodes$mwcpSZ)
  left_bits <- function(i) {
    intToBits(fit$forest$nativeFactorArray$mwcpPT[last_word[i] - nodes$mwcpSZ[i] + seq_len(nodes$mwcpSZ[i])])
  }
  write_inbag(fit$inbag, samples)
  write_stage(
    "trees",
    tree = nodes$treeID, node, left = (node + 1L) * splits, right,
    split_columns(fit$xvar, variables, nodes$parmID, nodes$contPT, left_bits)
  )
  write_stage("depths", variable = variables, minimal_depth = minimal_depths(fit))
  predicted <- as.matrix(fit$predicted.oob)
  colnames(predicted) <- switch(settings$outcome,
    classes = paste0("votes_", classes[as.integer(levels(fit$yvar))]), regression = "prediction", survival = "risk"
  )
  write_stage("oob_predictions", sample = samples, predicted)
}
