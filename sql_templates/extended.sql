-- Rows with one more column, for a step that uses the step before it more than once.
SELECT chaid_rows.*, :column FROM :rows AS chaid_rows
