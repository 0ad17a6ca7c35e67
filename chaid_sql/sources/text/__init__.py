"""Text files: find the table in the file, decide each column's type from its values, and load it in one read."""
