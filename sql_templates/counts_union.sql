-- The same totals as counts_sets.sql, from a SELECT like this for each column, joined by UNION ALL. An engine that
-- stores columns apart then reads each one alone, and on all its processors.
SELECT :item AS chaid_item, :results
FROM :rows AS chaid_source
WHERE :condition
GROUP BY :groups
