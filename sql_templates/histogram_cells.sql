-- The cells of each ordered column. In a small table a cell is one value. In a large one it is a narrow range, so that
-- no window has to sort all of a column's values.
SELECT
  chaid_item,
  chaid_cell,
  SUM(chaid_count) AS chaid_n,
  MIN(chaid_least) AS chaid_low,
  MAX(chaid_value) AS chaid_top,
  -- The same two as doubles, or NULL for dates and times.
  MIN(:least_number) AS chaid_from,
  MAX(:number) AS chaid_to,
  MIN(CASE WHEN chaid_least = chaid_value AND :number IN (:customary_codes) THEN 1 ELSE 0 END) AS chaid_is_customary
FROM (SELECT chaid_values.*, :cell AS chaid_cell FROM :counted_values AS chaid_values) AS chaid_placed
GROUP BY chaid_item, chaid_cell, :kept_apart
