"""Run as ``python -m benchmarks``."""
