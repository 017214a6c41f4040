"""Models of rows that are alike within clusters: estimating equations (GEE), and random intercepts."""
