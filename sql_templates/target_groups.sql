-- The two groups of a comparison. A column with more values is refused, and then only their number is fetched.
SELECT DISTINCT chaid_values, CASE WHEN chaid_values <= 2 THEN chaid_value END AS chaid_value
FROM (
  SELECT chaid_value, COUNT(*) OVER () AS chaid_values
  FROM :rows AS chaid_rows
  GROUP BY chaid_value
) AS chaid_groups
