-- Totals by each of several columns in turn, as grouping sets. chaid_item says which column a row is about.
SELECT :item AS chaid_item, :value AS chaid_value, :totals
FROM :rows AS chaid_rows
GROUP BY GROUPING SETS (:sets)
