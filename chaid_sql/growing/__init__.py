"""The grower, cross-validation and edits."""
