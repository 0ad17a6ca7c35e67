-- Scored rows written by DuckDB to a draft file, which is then moved into place.
COPY (SELECT * FROM :rows AS chaid_rows) TO 'draft'
