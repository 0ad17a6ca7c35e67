-- The exact ends of the bins that end inside a cell of the histogram. Only those few cells' values are ranked, each
-- cell by itself. A cell is told by the cases before it, since BigQuery cannot partition by a double.
WITH chaid_ranked AS (
  SELECT
    chaid_open.chaid_item AS chaid_column,
    chaid_value,
    chaid_count,
    chaid_rest_before + SUM(chaid_count) OVER (
      PARTITION BY chaid_open.chaid_item, chaid_rest_before ORDER BY chaid_value ASC ROWS UNBOUNDED PRECEDING
    ) AS chaid_through,
    -- Given as a constant, it may be a 32-bit integer, which the rule's products would overflow.
    CAST(chaid_open.chaid_rest AS DOUBLE) AS chaid_rest,
    chaid_rest_bins,
    chaid_own_bins_through,
    0 AS chaid_is_own_bin
  FROM (SELECT chaid_values.*, :cell AS chaid_cell FROM :counted_values AS chaid_values) AS chaid_placed
  JOIN :open_cells AS chaid_open
    ON chaid_placed.chaid_item = chaid_open.chaid_item AND chaid_cell = CAST(chaid_open_cell AS DOUBLE)
)
SELECT chaid_column, chaid_bin, MAX(chaid_value) AS chaid_end
FROM (SELECT chaid_column, chaid_value, :bin AS chaid_bin FROM chaid_ranked) AS chaid_numbered
GROUP BY chaid_column, chaid_bin
