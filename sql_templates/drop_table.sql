-- Remove a table that the library made.
DROP TABLE IF EXISTS :table
