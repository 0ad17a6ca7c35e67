-- The commonest values of each column. Where some must be pooled, a value seen only once is never fetched.
SELECT
  chaid_item,
  CASE WHEN chaid_verdict = 0 AND (chaid_distinct <= chaid_kept OR chaid_n > 1) THEN chaid_value END AS chaid_value,
  chaid_distinct,
  chaid_cases,
  chaid_missing,
  chaid_verdict
FROM (
  SELECT
    chaid_facts.*,
    ROW_NUMBER() OVER (
      PARTITION BY chaid_item ORDER BY CASE WHEN chaid_value IS NULL THEN 0 ELSE chaid_n END DESC, chaid_value
    ) AS chaid_rank
  FROM :facts AS chaid_facts
) AS chaid_ranked
WHERE chaid_rank = 1 OR (chaid_rank <= chaid_kept AND chaid_verdict = 0)
