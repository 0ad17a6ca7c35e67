-- Whether a CSV file has the row of totals that a spreadsheet adds.
SELECT COUNT(*) AS chaid_n
FROM :source AS chaid_source
WHERE LENGTH(:column) BETWEEN 5 AND 12 AND TRIM(LOWER(:column), ' :') IN ('total', 'totals', 'grand total')
