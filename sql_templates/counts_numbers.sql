-- The same totals as counts_explode.sql, for columns of whole numbers. Each element carries its column's number in its
-- low bits, because Spark groups by one number nearly twice as fast as by two.
SELECT chaid_element & 4095 AS chaid_item, chaid_element >> 12 AS chaid_value, :totals
FROM :rows AS chaid_rows
LATERAL VIEW EXPLODE(:elements) chaid_elements AS chaid_element
GROUP BY chaid_element
