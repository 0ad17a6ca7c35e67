-- bin_ends.sql and bin_ends_in_cells.sql as one statement, so that the source is read, or charged for, only once.
-- The second's rows take the shape of the first's, with no cases.
WITH chaid_value_counts AS (
  SELECT * FROM :counted_values AS chaid_values
),
chaid_bin_rows AS (
  SELECT * FROM :bin_ends AS chaid_ends
),
chaid_open_cells AS (
  SELECT
    chaid_item,
    chaid_open_cell,
    CAST(chaid_rest_before AS BIGINT) AS chaid_rest_before,
    chaid_rest_cases AS chaid_rest,
    chaid_shared_bins AS chaid_rest_bins,
    chaid_own_bins_before AS chaid_own_bins_through
  FROM chaid_bin_rows
  WHERE chaid_open_cell IS NOT NULL AND chaid_stands_alone = 0
)
SELECT * FROM chaid_bin_rows
UNION ALL
SELECT chaid_column, chaid_bin, NULL, NULL, chaid_end, 0, 0, 0, 0, 0, 0, 0, 0 FROM :ends_in_cells AS chaid_ends
