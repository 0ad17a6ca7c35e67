-- The largest value of each bin, by SPSS's rule on mid-ranks. A column with few values gives them all instead.
SELECT
  chaid_item,
  MAX(CASE WHEN chaid_verdict = 0 THEN chaid_ranked.chaid_value END) AS chaid_value,
  chaid_distinct,
  chaid_cases,
  chaid_missing,
  chaid_verdict
FROM (
  SELECT
    chaid_facts.*,
    SUM(CASE WHEN chaid_value IS NULL THEN 0 ELSE chaid_n END) OVER (
      PARTITION BY chaid_item ORDER BY chaid_value ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
    ) AS chaid_through
  FROM :facts AS chaid_facts
) AS chaid_ranked
GROUP BY
  chaid_item,
  chaid_distinct,
  chaid_cases,
  chaid_missing,
  chaid_verdict,
  CASE
    WHEN chaid_verdict > 0 OR chaid_ranked.chaid_value IS NULL THEN -1
    WHEN chaid_distinct <= chaid_kept THEN CAST(chaid_through AS DOUBLE)
    ELSE FLOOR(CAST(chaid_bins * (2 * chaid_through - chaid_n + 1) AS DOUBLE) / (2 * (chaid_cases + 1)))
  END
