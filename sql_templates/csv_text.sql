-- What the values of a CSV file's text columns look like, to catch numbers and dates that were read as text.
-- chaid_form: 0 a word, 1 a mark for missing, 2 a number, 3 one with a leading zero, 4 one with other separators,
-- 5 one with a unit or in other digits, 6 a date.
SELECT chaid_item, chaid_form, COUNT(*) AS chaid_distinct, CAST(SUM(chaid_n) AS BIGINT) AS chaid_n, :example AS chaid_example
FROM (
  SELECT
    chaid_counts.*,
    CASE
      WHEN REGEXP_FULL_MATCH(chaid_value, '(?i)\s*(n/?a|#n/a|nan|null|none|nil|[-.?])?\s*') THEN 1
      WHEN REGEXP_FULL_MATCH(chaid_value, '\s*0\d+\s*') THEN 3
      WHEN REGEXP_FULL_MATCH(chaid_value, '\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*') THEN 2
      WHEN REGEXP_FULL_MATCH(chaid_value, '\s*[-+]?(\d{1,3}([.,''’ \xa0\x{202f}]\d{3})+|\d+)([.,]\d+)?\s*') THEN 4
      WHEN REGEXP_FULL_MATCH(chaid_value, '[-+−($€£¥ ]*[\d０-９]+([., ]\d{3})*([.,．][\d０-９]+)?[-)%$€£ \xa0]*') THEN 5
      WHEN REGEXP_FULL_MATCH(chaid_value, '\s*(\d{4}[-./]\d\d?[-./]\d\d?|\d\d?[-./]\d\d?[-./]\d{4})([ T].*)?') THEN 6
      WHEN REGEXP_FULL_MATCH(chaid_value, '\s*(\d\d?/\d\d?/|(\d\d?\.?[- ]\D\D\D+|\D\D\D+ \d\d?,)[- ])\d\d(\d\d)?') THEN 6
      ELSE 0
    END AS chaid_form
  FROM :counts AS chaid_counts
  WHERE chaid_value IS NOT NULL
) AS chaid_forms
GROUP BY chaid_item, chaid_form
