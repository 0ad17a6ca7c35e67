{# Written by chaid-sql. To change it, write the tree again. #}
{{ config(severity='warn') }}
SELECT
  chaid_node,
  training_share,
  current_share,
  stability_index
FROM (
  SELECT
    chaid_shares.*,
    SUM((
      current_share - training_share
    ) * LN(current_share / training_share)) OVER () AS stability_index
  FROM (
    SELECT
      chaid_training.chaid_node AS chaid_node,
      COALESCE(NULLIF(CAST(training_n AS DOUBLE), 0), 0.5e0) / 5000 AS training_share,
      COALESCE(NULLIF(current_n, 0), 0.5e0) / NULLIF(SUM(current_n) OVER (), 0) AS current_share
    FROM (VALUES
      (4, 358),
      (5, 890),
      (6, 740),
      (7, 1976),
      (8, 334),
      (9, 702)) AS chaid_training(chaid_node, training_n)
    LEFT JOIN (
      SELECT
        chaid_node,
        CAST(SUM(1) AS DOUBLE) AS current_n
      FROM (SELECT * FROM {{ ref('customer_segments') }}) AS chaid_source
      GROUP BY
        chaid_node
    ) AS chaid_current
      ON chaid_training.chaid_node = chaid_current.chaid_node
  ) AS chaid_shares
) AS chaid_drift
WHERE
  stability_index > 0.1e0
