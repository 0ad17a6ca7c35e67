{# Written by chaid-sql. To change it, write the tree again. #}
{{ config(severity='warn') }}
SELECT
  'channel' AS predictor,
  unseen_value,
  COUNT(*) AS row_count
FROM (
  SELECT
    CAST(chaid_source."channel" AS TEXT) AS unseen_value
  FROM (SELECT * FROM {{ ref('customer_segments') }}) AS chaid_source
  WHERE
    NOT chaid_source."channel" IN ('referral', 'search', 'social', '{{ '{{' }}promo}}')
    OR chaid_source."channel" IS NULL
) AS chaid_unseen
GROUP BY
  unseen_value
UNION ALL
SELECT
  'plan' AS predictor,
  unseen_value,
  COUNT(*) AS row_count
FROM (
  SELECT
    CAST(chaid_source."plan" AS TEXT) AS unseen_value
  FROM (SELECT * FROM {{ ref('customer_segments') }}) AS chaid_source
  WHERE
    NOT chaid_source."plan" IN ('starter', 'plus', 'pro')
    OR chaid_source."plan" IS NULL
) AS chaid_unseen
GROUP BY
  unseen_value
