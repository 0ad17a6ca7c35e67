"""DuckDB: its connection, its dialect, and its own faster ways to count."""
