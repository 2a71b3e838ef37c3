"""One self-contained HTML page for any result. Nothing here computes a statistic."""
