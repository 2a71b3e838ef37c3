y <- outcome$y
n <- length(y)

set.seed(settings$seed)
folds <- replicate(settings$repeats, deal_folds(y, subject, settings$folds))
set.seed(settings$seed)
bootstraps <- replicate(settings$bootstraps, simplify = FALSE, {
  rep(seq_len(n), tabulate(sample.int(max(subject), replace = TRUE), max(subject))[subject])
})

tuned_cost <- function(x, y) {
  if (length(settings$svm_cost) == 1) {
    return(settings$svm_cost)
  }
  accuracy <- sapply(settings$svm_cost, function(cost) {
    set.seed(settings$seed)
    e1071::svm(x, y, cost = cost, cross = min(5, length(y)))$tot.accuracy
  })
  settings$svm_cost[which.max(accuracy)]
}

# The classes of the rows `test`, as text, by a classifier trained on the rows `train`.
predicted <- function(classifier, genes, train, test) {
  values <- x[, genes, drop = FALSE]
  colnames(values) <- paste0("x", seq_along(genes))
  spread <- apply(values[train, , drop = FALSE], 2, sd)
  stopifnot(any(spread > 0))
  if (settings$standardise) values <- scale(values, colMeans(values[train, , drop = FALSE]), spread + (spread == 0))
  old <- values[train, , drop = FALSE]
  new <- values[test, , drop = FALSE]
  known <- droplevels(y[train])
  if (nlevels(known) == 1) {
    return(rep(levels(known), length(test)))
  }
  d <- data.frame(y = known, old)
  set.seed(settings$seed)
  as.character(switch(classifier,
    forest = predict(randomForest::randomForest(old, known, ntree = settings$ntree), new),
    lda = predict(MASS::lda(old, known), new)$class,
    nnet = predict(nnet::nnet(y ~ ., d, size = 3, MaxNWts = 10000, trace = FALSE), data.frame(new), type = "class"),
    bagging = predict(ipred::bagging(y ~ ., d), data.frame(new)),
    svm = predict(e1071::svm(old, known, cost = tuned_cost(old, known)), new),
    knn1 = predict(ipred::ipredknn(y ~ ., d, k = 1), data.frame(new), type = "class"),
    knn3 = predict(ipred::ipredknn(y ~ ., d, k = 3), data.frame(new), type = "class"),
    naive_bayes = predict(e1071::naiveBayes(old, known), new)
  ))
}

# Whether each sample left out of `train` is misclassified; NA for the others.
missed <- function(classifier, genes, train) {
  test <- setdiff(seq_len(n), train)
  wrong <- rep(NA, n)
  if (length(test)) wrong[test] <- predicted(classifier, genes, train, test) != y[test]
  stopifnot(!anyNA(wrong[test]))
  wrong
}

cv_errors <- function(classifier, genes) {
  apply(folds, 2, function(fold) {
    mean(sapply(seq_len(settings$folds), function(k) missed(classifier, genes, which(fold != k))), na.rm = TRUE)
  })
}

error_632plus <- function(classifier, genes) {
  wrong <- sapply(bootstraps, function(train) missed(classifier, genes, train))
  held_out <- mean(rowMeans(wrong, na.rm = TRUE), na.rm = TRUE)
  whole <- predicted(classifier, genes, seq_len(n), seq_len(n))
  apparent <- mean(whole != y)
  uninformed <- mean(outer(as.character(y), whole, "!="))
  overfit <- if (min(held_out, uninformed) > apparent) (held_out - apparent) / (uninformed - apparent) else 0
  extra <- (min(held_out, uninformed) - apparent) * 0.368 * 0.632 * overfit / (1 - 0.368 * overfit)
  0.368 * apparent + 0.632 * held_out + extra
}

errors <- lapply(seq_len(nrow(pathways)), function(row) {
  attempt <- function(estimate) {
    tryCatch(estimate(pathways$classifier[row], sets[[pathways$pathway[row]]]), error = function(condition) NA_real_)
  }
  cv <- attempt(cv_errors)
  bootstrap <- if (settings$bootstraps) attempt(error_632plus) else NA_real_
  data.frame(pathways[row, c("pathway", "classifier")], cv_error = mean(cv), error_632plus = bootstrap, cv_sd = sd(cv))
})
write_result(do.call(rbind, errors), "pathways")
