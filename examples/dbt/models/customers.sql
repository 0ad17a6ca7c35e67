{# Made-up customers, the same on DuckDB and PostgreSQL. With --vars "shifted: true", a new channel takes half. #}
WITH draws AS (
  SELECT
    id,
    (id * id * 7919 + id * 31) % 10007 % 100 AS channel_draw,
    (id * id * 613 + id * 57) % 10009 % 3 AS plan_draw,
    (id * id * 271 + id * 89) % 10037 % 48 AS months,
    (id * id * 1543 + id * 11) % 10039 % 100 AS luck
  FROM generate_series(CAST(1 AS BIGINT), 5000) AS numbers (id)
)

SELECT
  id AS customer_id,
  CASE
    {% if var('shifted', false) %} WHEN id % 2 = 0 THEN 'podcast' {% endif %}
    WHEN channel_draw < 20 THEN {% raw %}'{{promo}}'{% endraw %}
    WHEN channel_draw < 60 THEN 'search'
    WHEN channel_draw < 75 THEN 'social'
    ELSE 'referral'
  END AS channel,
  CASE plan_draw WHEN 0 THEN 'starter' WHEN 1 THEN 'plus' ELSE 'pro' END AS plan,
  months,
  luck < 5
    + CASE WHEN channel_draw < 20 THEN 40 WHEN channel_draw < 75 THEN 12 ELSE 0 END
    + CASE WHEN months <= 12 THEN 15 ELSE 0 END
    + CASE WHEN plan_draw = 0 AND channel_draw < 20 THEN 25 ELSE 0 END AS churned
FROM draws
