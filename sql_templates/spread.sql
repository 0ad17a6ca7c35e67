-- From a sample: how many values each ordered column has, and how they spread from the end nearest to zero. That sets
-- the cells of its histogram. The end is rounded, so that no value is fetched.
SELECT
  chaid_item,
  chaid_distinct,
  chaid_mean_log,
  chaid_mean_square_log,
  FLOOR(chaid_end * :steps / EXP(chaid_mean_log)) AS chaid_end_in_steps
FROM (
  SELECT
    chaid_item,
    COUNT(*) AS chaid_distinct,
    AVG(LN(NULLIF(ABS(chaid_value - chaid_origin), 0))) AS chaid_mean_log,
    AVG(POWER(LN(NULLIF(ABS(chaid_value - chaid_origin), 0)), 2)) AS chaid_mean_square_log,
    MAX(chaid_origin) AS chaid_end
  FROM (
    SELECT
      chaid_values.*,
      CASE
        WHEN MIN(chaid_value) OVER (PARTITION BY chaid_item) > 0 THEN MIN(chaid_value) OVER (PARTITION BY chaid_item)
        WHEN MAX(chaid_value) OVER (PARTITION BY chaid_item) < 0 THEN MAX(chaid_value) OVER (PARTITION BY chaid_item)
        ELSE 0
      END AS chaid_origin
    FROM :counted_values AS chaid_values
    WHERE chaid_value BETWEEN -1e300 AND 1e300
  ) AS chaid_measured
  GROUP BY chaid_item
) AS chaid_columns
