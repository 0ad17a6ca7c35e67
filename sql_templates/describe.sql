-- The names and types of a source's columns. It reads no row.
SELECT * FROM :source AS chaid_source LIMIT 0
