"""One back end for each R package, shared by the analyses, the estimators and the reference cases."""
