"""Arrays in, a split out: the merging of categories and the choice of a predictor. No SQL."""
