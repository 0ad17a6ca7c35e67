-- How many cases there are, how many rows are dropped, and whether the target and the weights are usable.
SELECT
  COUNT(*) AS chaid_rows,
  COUNT(CASE WHEN :no_target THEN 1 END) AS chaid_no_target,
  COUNT(CASE WHEN :usable THEN 1 END) AS chaid_usable,
  SUM(:frequency) AS chaid_cases,
  COUNT(CASE WHEN :bad_frequency THEN 1 END) AS chaid_bad_frequency,
  COUNT(CASE WHEN :bad_weight THEN 1 END) AS chaid_bad_weight,
  COUNT(CASE WHEN :huge_target THEN 1 END) AS chaid_huge_target,
  AVG(:number) AS chaid_mean
FROM :source AS chaid_source
WHERE :condition
