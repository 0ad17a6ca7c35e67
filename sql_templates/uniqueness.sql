-- For a column that looks like an identifier in a sample: its cases, its range, and the distinct values among the
-- sixteenth of them that a hash picks. That settles a clear case without grouping every value.
SELECT
  COUNT(:value) AS chaid_cases,
  16 * COUNT(DISTINCT CASE WHEN HASH(:value) % 16 = 0 THEN HASH(:value) END) AS chaid_distinct,
  MAX(:position) - MIN(:position) AS chaid_span
FROM :source AS chaid_source
WHERE :condition
