-- A temporary table with a unique name. It is dropped before the call that made it returns.
CREATE TEMPORARY TABLE :table AS SELECT * FROM :rows AS chaid_rows
