-- How common identical rows are, without finding them. Rows are counted in buckets by their hash, and the buckets
-- are as uneven as chance makes them only if the rows differ.
SELECT SUM(chaid_n) AS chaid_rows, SUM(chaid_n * chaid_n) AS chaid_squares
FROM (
  SELECT CAST(COUNT(*) AS DOUBLE) AS chaid_n
  FROM (SELECT :bucket AS chaid_bucket FROM :rows AS chaid_rows) AS chaid_hashed
  GROUP BY chaid_bucket
) AS chaid_buckets
