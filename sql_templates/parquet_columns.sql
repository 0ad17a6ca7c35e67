-- A column that some of a set of Parquet files lack, or hold with another type. It reads only their footers.
SELECT name, MIN(file_name) AS file_name
FROM (SELECT *, COUNT(DISTINCT file_name) OVER () AS files FROM :schemas AS chaid_schemas) AS chaid_columns
WHERE type IS NOT NULL
GROUP BY name, duckdb_type, files
HAVING COUNT(DISTINCT file_name) < files
ORDER BY COUNT(*), name, file_name
LIMIT 1
