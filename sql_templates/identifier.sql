-- What tells an identifier from a measurement: how many different values a column has, how widely they spread, and
-- how many are long whole numbers or times. :is_counted may pick a part of the values by their hash, for an estimate.
SELECT
  SUM(:cases) AS chaid_cases,
  COUNT(DISTINCT CASE WHEN :is_counted THEN :value END) AS chaid_distinct,
  MAX(:number) - MIN(:number) AS chaid_span,
  SUM(CASE WHEN ABS(:number) >= 10 THEN :cases ELSE 0 END) AS chaid_several_digits,
  SUM(CASE WHEN :is_long THEN :cases ELSE 0 END) AS chaid_long,
  COUNT(DISTINCT CASE WHEN :is_long AND :is_counted THEN :value END) AS chaid_long_distinct,
  SUM(CASE WHEN :is_time THEN :cases ELSE 0 END) AS chaid_times
FROM :source AS chaid_source
WHERE :condition
