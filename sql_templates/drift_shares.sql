-- A dbt test: every segment's share of the cases, in training and now, if their stability index is above a limit.
-- An empty segment counts as half a case, as it does in evaluate(). An empty model gives no row.
SELECT chaid_node, training_share, current_share, stability_index
FROM (
  SELECT
    chaid_shares.*,
    SUM((current_share - training_share) * LN(current_share / training_share)) OVER () AS stability_index
  FROM (
    SELECT
      chaid_training.chaid_node AS chaid_node,
      COALESCE(NULLIF(CAST(training_n AS DOUBLE), 0), 0.5e0) / :training_cases AS training_share,
      COALESCE(NULLIF(current_n, 0), 0.5e0) / NULLIF(SUM(current_n) OVER (), 0) AS current_share
    FROM :training AS chaid_training
    LEFT JOIN (
      SELECT chaid_node, CAST(SUM(:cases) AS DOUBLE) AS current_n FROM :scored AS chaid_source GROUP BY chaid_node
    ) AS chaid_current ON chaid_training.chaid_node = chaid_current.chaid_node
  ) AS chaid_shares
) AS chaid_drift
WHERE stability_index > :most
