"""PostgreSQL: its drivers, its dialect and its session."""
