-- What the values in a text file's columns look like, from which each column's type is decided.
-- A shape has a 9 for every digit (1,234.50 is 9,999.99), and CHR(1) for a leading zero. Words have no shape.
WITH chaid_values AS (
  SELECT chaid_item, :trimmed AS chaid_value, chaid_cell, COUNT(*) AS chaid_n
  FROM (SELECT UNNEST(:items) AS chaid_item, UNNEST(:cells) AS chaid_cell FROM :source AS chaid_source) AS chaid_cells
  WHERE chaid_cell IS NOT NULL
  GROUP BY chaid_item, chaid_cell
), chaid_marked AS (
  SELECT
    *,
    REGEXP_FULL_MATCH(chaid_value, :marker) OR LIST_HAS(:own_markers, chaid_item || ' ' || chaid_value) AS chaid_is_marker,
    CASE WHEN REGEXP_MATCHES(chaid_value, '^\d\d?[-/.] ?\d\d?[-/.]') THEN TRANSLATE(chaid_value, '-.', '//') END AS chaid_date
  FROM chaid_values
)
SELECT
  chaid_item,
  CASE
    WHEN chaid_is_marker THEN chaid_value
    WHEN LENGTH(chaid_value) <= 40 AND REGEXP_FULL_MATCH(chaid_value, :figure)
      THEN TRANSLATE(REGEXP_REPLACE(chaid_value, '^(\D*)0', '\1' || CHR(1)), '012345678', '999999999')
  END AS chaid_shape,
  chaid_is_marker,
  CAST(SUM(chaid_n) AS BIGINT) AS chaid_n,
  COUNT(*) AS chaid_distinct,
  BOOL_OR(chaid_value <> chaid_cell) AS chaid_is_padded,
  COALESCE(MAX(CAST(SPLIT_PART(chaid_date, '/', 1) AS INT)), 0) AS chaid_first,
  COALESCE(MAX(CAST(SPLIT_PART(chaid_date, '/', 2) AS INT)), 0) AS chaid_second,
  BOOL_AND(:fits_patterns) AS chaid_fits_patterns,
  :examples AS chaid_examples
FROM chaid_marked
GROUP BY 1, 2, 3
ORDER BY 1, 2, 3
