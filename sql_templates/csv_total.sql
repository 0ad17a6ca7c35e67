-- Whether a CSV file has the row of totals that a spreadsheet adds.
SELECT COUNT(*) AS chaid_n
FROM :source AS chaid_source
WHERE (:column LIKE '%otal%' OR :column LIKE '%OTAL%')
  AND TRIM(LOWER(:column), ' :') IN ('total', 'totals', 'grand total')
