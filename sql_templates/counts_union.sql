-- The same totals as counts_sets.sql, from a SELECT like this for each column, joined by UNION ALL, so that the engine
-- groups each column in the way that suits it. The rows are a materialised CTE, or a source that is read by column.
SELECT :item AS chaid_item, :results
FROM :rows AS chaid_rows
WHERE :condition
GROUP BY :group
