"""Frozen data that every other layer shares: variables, settings, splits, nodes and cells."""
