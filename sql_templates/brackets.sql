-- From a fine histogram, the few cells in which a bin can end, and the last cell. Only their values need ranking,
-- so a column of millions of distinct values gets exact breaks without a sort.
SELECT chaid_item, chaid_below, chaid_value
FROM (
  SELECT
    chaid_item,
    chaid_value,
    chaid_n,
    LAG(chaid_value) OVER (PARTITION BY chaid_item ORDER BY chaid_value) AS chaid_below,
    SUM(chaid_n) OVER (PARTITION BY chaid_item ORDER BY chaid_value) AS chaid_through,
    SUM(chaid_n) OVER (PARTITION BY chaid_item) AS chaid_cases
  FROM :counts AS chaid_counts
  WHERE NOT :missing
) AS chaid_cells
WHERE chaid_through = chaid_cases
  OR FLOOR(CAST(:bins * chaid_through AS DOUBLE) / (chaid_cases + 1))
    > FLOOR(CAST(:bins * (chaid_through - chaid_n) AS DOUBLE) / (chaid_cases + 1))
