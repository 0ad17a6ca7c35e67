-- The same totals as counts_sets.sql, from a cross join to the column numbers and a plain GROUP BY.
SELECT chaid_item, chaid_value, :totals
FROM (
  SELECT chaid_items.chaid_item, :value AS chaid_value, :carried
  FROM :rows AS chaid_rows
  CROSS JOIN :items AS chaid_items
) AS chaid_long
GROUP BY chaid_item, chaid_value
