"""The matched data: expression, sample table, outcome and gene sets, and all that was done to them."""
