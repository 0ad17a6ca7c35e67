"""Arrays in, numbers out: tests, multipliers, merging and the choice of a split. No SQL."""
