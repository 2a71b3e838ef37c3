"""R's forests as scikit-learn estimators."""
