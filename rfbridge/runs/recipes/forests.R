# The forests and the hunt in plain R. `outcome` is a data frame with the column y, or with time and event.

RNGkind("Mersenne-Twister", "Inversion", "Rejection")
script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
folder <- if (length(script)) dirname(gsub("~+~", " ", script, fixed = TRUE)) else "."

read_text <- function(name, ...) {
  read.delim(file.path(folder, name), colClasses = "character", na.strings = character(), check.names = FALSE, ...)
}

as_outcome <- function(numbers) {
  switch(settings$outcome,
    classes = data.frame(y = factor(numbers[, 1])),
    regression = data.frame(y = numbers[, 1]),
    survival = data.frame(time = numbers[, 1], event = numbers[, 2])
  )
}

grow_random_forest <- function(x, y, seed, arguments) {
  set.seed(seed)
  do.call(randomForest::randomForest, c(list(x, y), arguments))
}

grow_rfsrc <- function(data, seed, arguments) {
  formula <- if (settings$outcome == "survival") Surv(time, event) ~ . else y ~ .
  set.seed(seed)
  do.call(randomForestSRC::rfsrc, c(list(formula, data, seed = -seed), arguments))
}

# The arguments of a ranking's or a hunt's rfsrc: its defaults for this data frame, and then those given.
rfsrc_arguments <- function(data, given) {
  defaults <- list(mtry = floor(sqrt(ncol(data) - ncol(outcome))), nsplit = 10, samptype = "swr")
  if (settings$outcome == "survival") {
    events <- sum(data$event)
    defaults <- c(defaults, list(
      splitrule = "logrank", nodesize = min(round(6 * nrow(data) / events), floor(nrow(data) / 4)),
      nodedepth = round(0.77 * sqrt(events)), ntime = 0, use.uno = FALSE
    ))
  }
  modifyList(defaults, given)
}

# `subject` numbers each sample's subject from 1.
hunt_plan <- function(x, replicates, genes_per_forest, subject = seq_len(nrow(x))) {
  set.seed(settings$seed)
  lapply(seq_len(replicates), function(b) {
    samples <- which(subject %in% sample.int(max(subject), floor(0.8 * max(subject))))
    list(samples = samples, genes = sample.int(ncol(x), genes_per_forest), seed = sample.int(714024, 1))
  })
}

# A replicate with nothing to learn from, or with no split, counts for nothing. `look` is shown each forest.
hunt_replicate <- function(step, x, arguments, look = identity) {
  found <- list(depths = rep(NA_real_, length(step$genes)), test_error = NA_real_, threshold = NA_real_)
  data <- data.frame(outcome, x[, step$genes])
  train <- droplevels(data[step$samples, ])
  test <- data[-step$samples, ]
  if (switch(settings$outcome, survival = !any(train$event == 1), classes = nlevels(train$y) < 2, FALSE)) {
    return(found)
  }
  fit <- grow_rfsrc(train, step$seed, rfsrc_arguments(train, arguments))
  look(fit)
  if (any(fit$leaf.count > 1)) {
    subtrees <- randomForestSRC::max.subtree(fit)
    found$depths <- subtrees$order[, 1]
    found$threshold <- subtrees$threshold
    every_class <- nlevels(train$y) == nlevels(data$y)
    if (nrow(test) && switch(settings$outcome, survival = any(test$event == 1), classes = every_class, TRUE)) {
      found$test_error <- as.matrix(predict(fit, test, seed = -step$seed)$err.rate)[fit$ntree, 1]
    }
  }
  found
}

# Each sample's fold. Subjects are shuffled, grouped by the class of their first sample, and dealt out in turn.
deal_folds <- function(y, subject, folds) {
  count <- max(subject)
  class <- if (is.factor(y)) y[!duplicated(subject)] else integer(count)
  shuffled <- sample.int(count)
  replace(integer(count), shuffled[order(class[shuffled])], rep_len(seq_len(folds), count))[subject]
}

hunt_forests <- function(replicates) {
  column <- function(name) sapply(replicates, `[[`, name)
  data.frame(replicate = seq_along(replicates), test_error = column("test_error"), threshold = column("threshold"))
}

hunt_genes <- function(plan, replicates, gene) {
  drawn <- unlist(lapply(plan, `[[`, "genes"))
  forests <- lapply(replicates, `[[`, "depths")
  depths <- unlist(forests)
  counted <- !is.na(depths)
  by_gene <- function(values) as.numeric(tapply(values[counted], factor(drawn[counted], seq_along(gene)), mean))
  data.frame(
    gene,
    n_forests = tabulate(drawn[counted], length(gene)),
    mean_depth = by_gene(depths), centred_depth = by_gene(depths - rep(sapply(forests, mean), lengths(forests)))
  )
}

# The published test. Genes that no forest counted leave the sets, and a set left too small has no score.
hunt_pathways <- function(sets, depths, min_size) {
  size <- vapply(sets, function(members) sum(!is.na(depths[members])), 0)
  size[size < min_size] <- NA
  mean_depth <- ifelse(is.na(size), NA, vapply(sets, function(members) mean(depths[members], na.rm = TRUE), 0))
  depths <- depths[!is.na(depths)]
  variance <- mean((depths - mean(depths))^2) / size * (length(depths) - size) / (length(depths) - 1)
  z <- ifelse(variance > 0, (mean_depth - mean(depths)) / sqrt(variance), NA)
  data.frame(pathway = names(sets), size, mean_depth, z, paper_pval = pnorm(z), paper_padj = p.adjust(pnorm(z), "BH"))
}
