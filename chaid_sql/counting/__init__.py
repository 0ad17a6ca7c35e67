"""The queries that count the cases, and the plan that decides how often a source is read."""
