-- The same totals as counts_sets.sql, from a SELECT like this for each column, joined by UNION ALL. The rows are a
-- materialised CTE, so they are read once, and the engine groups each column in the way that suits it.
SELECT :item AS chaid_item, :results
FROM :rows AS chaid_rows
WHERE :condition
GROUP BY :group
