-- The same totals as counts_sets.sql, from a row for each element of an array of the columns. Spark and Trino
-- would carry every column through every grouping set.
SELECT chaid_item, chaid_value, :totals
FROM :rows AS chaid_rows
LATERAL VIEW POSEXPLODE(:items) chaid_items AS chaid_item, chaid_value
GROUP BY chaid_item, chaid_value
