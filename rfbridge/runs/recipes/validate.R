# `x` is the new cohort, already on the scale of the first.
first <- read_numbers("expression.f64", "inputs/first", settings$first_samples)
outcome <- as_outcome(read_numbers("outcome.f64", "inputs/first", settings$first_samples))
colnames(first) <- colnames(x) <- paste0("x", seq_len(ncol(x)))
saved <- read_text("predictions.tsv")

predictions <- lapply(seq_len(nrow(pathways)), function(row) {
  genes <- sets[[pathways$pathway[row]]]
  arguments <- c(forest_options, ntree = as.integer(pathways$ntree[row]))
  if (settings$outcome == "survival") {
    data <- data.frame(outcome, first[, genes, drop = FALSE])
    fit <- grow_rfsrc(data, settings$seed, rfsrc_arguments(data, arguments))
    return(data.frame(risk = predict(fit, data.frame(x[, genes, drop = FALSE]), seed = -settings$seed)$predicted))
  }
  fit <- grow_random_forest(first[, genes, drop = FALSE], outcome$y, settings$seed, arguments)
  if (settings$outcome == "classes") {
    votes <- unclass(predict(fit, x[, genes, drop = FALSE], "prob"))
    return(setNames(data.frame(votes), grep("^votes_", names(saved), value = TRUE)))
  }
  # corr.bias is fitted on the centred outcome, and predict() applies it as if it were not.
  if (!is.null(fit$coefs)) fit$coefs[1] <- fit$coefs[1] + (1 - fit$coefs[2]) * mean(outcome$y)
  data.frame(predicted = predict(fit, x[, genes, drop = FALSE]))
})
write_result(cbind(saved[c("pathway", "sample")], do.call(rbind, predictions)), "predictions")
