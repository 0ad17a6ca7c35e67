-- The census of a source. Its figures count the rows that are cases, those that are dropped and those whose target or
-- weight is faulty, and give the mean of a numeric target and the sum of any weights.
SELECT COUNT(*) AS chaid_rows, :figures
FROM :source AS chaid_source
WHERE :condition
