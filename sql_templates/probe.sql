-- From a sample: how often each ordered column repeats a value, and how widely its values spread.
SELECT
  chaid_item,
  COUNT(*) AS chaid_distinct,
  COUNT(CASE WHEN chaid_n = 1 THEN 1 END) AS chaid_once,
  COUNT(CASE WHEN chaid_n = 2 THEN 1 END) AS chaid_twice,
  :spread AS chaid_spread
FROM :counts AS chaid_counts
WHERE chaid_value IS NOT NULL
GROUP BY chaid_item
