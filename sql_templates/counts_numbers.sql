-- The same totals as counts_explode.sql, for columns of whole numbers. Each element is a value times the number of
-- columns, plus its column's number. Spark groups by one number nearly twice as fast as by two, and several times as
-- fast if the numbers lie close together, since its quick hash table places each by its low bits.
SELECT chaid_element % :items AS chaid_item, chaid_element DIV :items AS chaid_value, :totals
FROM :rows AS chaid_rows
LATERAL VIEW EXPLODE(:elements) chaid_elements AS chaid_element
GROUP BY chaid_element
