survival_forest <- function(x, arguments) {
  data <- data.frame(outcome, x)
  if (settings$subjects) { # each tree gets all the samples of 63.2% of the subjects, some of them more than once
    set.seed(settings$seed)
    arguments$bootstrap <- "by.user"
    arguments$samp <- replicate(arguments$ntree, {
      rows <- which(subject %in% sample.int(max(subject), round(0.632 * max(subject))))
      tabulate(c(rows, rows[sample.int(length(rows), nrow(x) - length(rows), replace = TRUE)]), nrow(x))
    })
  }
  grow_rfsrc(data, settings$seed, rfsrc_arguments(data, arguments))
}

# With subjects, the trees are shared out among small forests, each grown on two of three folds. visit() sees each one.
fold_forests <- function(x, y, arguments, most_rounds, visit) {
  rounds <- max(1, min(most_rounds, arguments$ntree %/% 75))
  trees <- diff(round(seq(0, arguments$ntree, length.out = 3 * rounds + 1)))
  set.seed(settings$seed)
  for (number in seq_along(trees)) {
    if (number %% 3 == 1) fold <- deal_folds(y, subject, 3)
    test <- fold == (number - 1) %% 3 + 1
    known <- x[!test, , drop = FALSE]
    target <- if (is.factor(y)) droplevels(y[!test]) else y[!test]
    if (length(unique(target)) < 2 || all(apply(known, 2, function(gene) all(gene == gene[1])))) next
    own <- modifyList(arguments, list(ntree = trees[number], norm.votes = FALSE, keep.forest = TRUE))
    for (name in intersect(c("classwt", "cutoff"), names(own))) own[[name]] <- own[[name]][levels(y) %in% target]
    if (!is.null(own$sampsize)) own$sampsize <- rep(min(table(target)), nlevels(target))
    call <- c(list(known, target, xtest = x[test, , drop = FALSE]), own)
    visit(suppressWarnings(do.call(randomForest::randomForest, call)), which(test))
  }
}

held_out_scores <- function(x, y, arguments) {
  total <- matrix(0, nrow(x), max(nlevels(y), 1), dimnames = list(NULL, levels(y)))
  trees <- numeric(nrow(x))
  fold_forests(x, y, arguments, 40, function(fit, test) {
    columns <- if (is.factor(y)) fit$classes else 1
    sums <- if (is.factor(y)) fit$test$votes else fit$test$predicted * fit$ntree
    total[test, columns] <<- total[test, columns] + sums
    trees[test] <<- trees[test] + fit$ntree
  })
  if (is.factor(y)) {
    cutoff <- if (is.null(arguments$cutoff)) 1 else arguments$cutoff
    chosen <- apply(total, 1, function(votes) which.max(votes / cutoff))
    return(list(oob_error = mean((chosen != as.integer(y))[trees > 0])))
  }
  mse <- mean((total[, 1] / trees - y)^2, na.rm = TRUE)
  list(var_explained = 100 * (1 - mse / mean((y - mean(y))^2)), mse = mse)
}

# The mean rise in each forest's loss on its held-out samples when a gene takes the values of samples drawn at random.
held_out_importance <- function(x, y, arguments) {
  found <- list()
  fold_forests(x, y, arguments, 10, function(fit, test) {
    loss <- function(new) {
      if (!is.factor(y)) {
        return(mean((predict(fit, new) - y[test])^2))
      }
      votes <- predict(fit, new, type = "vote", norm.votes = FALSE) / fit$ntree
      -mean(rowSums(votes * outer(as.character(y[test]), fit$classes, "==")))
    }
    used <- which(fit$importance[, 1] > 0)
    donors <- matrix(sample.int(nrow(x), length(test) * length(used), replace = TRUE), length(test))
    state <- .Random.seed # predict() draws to break ties, which must not move the later forests
    rise <- numeric(ncol(x))
    for (i in seq_along(used)) {
      changed <- x[test, , drop = FALSE]
      changed[, used[i]] <- x[donors[, i], used[i]]
      rise[used[i]] <- loss(changed) - loss(x[test, , drop = FALSE])
    }
    assign(".Random.seed", state, globalenv())
    found[[length(found) + 1]] <<- cbind(rise, fit$importance[, 1])
  })
  Reduce(`+`, found) / length(found)
}

scores <- function(x, y, arguments) {
  ntree <- arguments$ntree
  if (settings$outcome == "survival") {
    return(list(oob_error = survival_forest(x, arguments)$err.rate[ntree]))
  }
  if (settings$subjects) {
    return(held_out_scores(x, y, arguments))
  }
  fit <- grow_random_forest(x, y, settings$seed, c(arguments, keep.forest = FALSE))
  if (is.factor(y)) {
    return(list(oob_error = fit$err.rate[[ntree, "OOB"]]))
  }
  list(var_explained = 100 * fit$rsq[ntree], mse = fit$mse[ntree])
}

importance <- function(x, y, arguments) {
  if (settings$outcome == "survival") {
    return(list(importance = survival_forest(x, c(arguments, importance = "permute"))$importance))
  }
  found <- if (settings$subjects) {
    held_out_importance(x, y, arguments)
  } else {
    grow_random_forest(x, y, settings$seed, c(arguments, importance = TRUE, keep.forest = FALSE))$importance
  }
  names <- if (is.factor(y)) c("mean_decrease_accuracy", "mean_decrease_gini") else c("inc_mse", "inc_node_purity")
  setNames(list(found[, ncol(found) - 1], found[, ncol(found)]), names)
}

colnames(x) <- paste0("x", seq_len(ncol(x)))
ranked <- do.call(rbind, lapply(seq_len(nrow(pathways)), function(row) {
  genes <- sets[[pathways$pathway[row]]]
  ntree <- as.integer(pathways$ntree[row])
  score <- scores(x[, genes, drop = FALSE], outcome$y, c(forest_options, ntree = ntree))
  data.frame(pathway = pathways$pathway[row], size = length(genes), ntree = ntree, score)
}))
if (settings$covariate_ntree) { # the covariates alone, against the measurement as it was before they were taken off
  y <- if (settings$outcome == "regression") outcome$y + read_numbers("fitted.f64")[, 1] else outcome$y
  alone <- scores(read_numbers("covariates.f64"), y, list(ntree = settings$covariate_ntree))
  ranked[paste0("covariate_", names(alone)[1])] <- alone[1]
}
write_result(ranked, "pathways")

importances <- lapply(head(pathways$pathway, settings$top), function(pathway) {
  genes <- sets[[pathway]]
  found <- importance(x[, genes, drop = FALSE], outcome$y, c(forest_options, ntree = settings$importance_ntree))
  data.frame(pathway = pathway, gene = gene_names[genes], lapply(found, as.numeric))
})
if (length(importances)) write_result(do.call(rbind, importances), "genes")
