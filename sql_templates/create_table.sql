-- The table of scored rows that score() was asked for. One statement, so a failure leaves nothing half written.
CREATE TABLE :table AS SELECT * FROM :rows AS chaid_rows
