"""Spark: its sessions, its dialect and its settings."""
