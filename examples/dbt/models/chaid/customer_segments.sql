{# Written by chaid-sql. To change it, write the tree again. #}
SELECT
  chaid_segments.*,
  CASE chaid_node
    WHEN 4 THEN FALSE
    WHEN 5 THEN FALSE
    WHEN 6 THEN FALSE
    WHEN 7 THEN FALSE
    WHEN 8 THEN TRUE
    WHEN 9 THEN FALSE
  END AS chaid_prediction,
  CASE chaid_node
    WHEN 4 THEN 0.8016759776536313e0
    WHEN 5 THEN 0.952808988764045e0
    WHEN 6 THEN 0.6702702702702703e0
    WHEN 7 THEN 0.8375506072874493e0
    WHEN 8 THEN 0.2694610778443114e0
    WHEN 9 THEN 0.5185185185185185e0
  END AS chaid_probability_false,
  CASE chaid_node
    WHEN 4 THEN 0.19832402234636873e0
    WHEN 5 THEN 0.04719101123595506e0
    WHEN 6 THEN 0.32972972972972975e0
    WHEN 7 THEN 0.1624493927125506e0
    WHEN 8 THEN 0.7305389221556886e0
    WHEN 9 THEN 0.48148148148148145e0
  END AS chaid_probability_true
FROM (
  SELECT
    chaid_source.*,
    CASE
      WHEN "channel" = 'referral' THEN CASE
        WHEN "months" <= 12 THEN 4
        ELSE 5
      END
      WHEN "channel" = '{{ '{{' }}promo}}' THEN CASE
        WHEN "plan" = 'starter' THEN 8
        ELSE 9
      END
      ELSE CASE
        WHEN "months" <= 12 THEN 6
        ELSE 7
      END
    END AS chaid_node
  FROM (SELECT * FROM {{ ref('customers') }}) AS chaid_source
) AS chaid_segments
