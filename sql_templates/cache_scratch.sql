-- Spark's scratch table: a temporary view, kept on the executors until it is dropped.
CACHE TABLE :table AS SELECT * FROM :rows AS chaid_rows
