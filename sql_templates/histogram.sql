-- The cells of histogram_cells.sql, with facts about each one's column.
SELECT
  chaid_facts.*,
  chaid_bins,
  -- A value is a bin by itself if the column has few values, or if it holds a bin's worth of the cases.
  CASE
    WHEN chaid_top IS NULL THEN 0
    WHEN chaid_distinct <= chaid_kept OR chaid_n * chaid_bins * :isolates_common >= chaid_cases THEN 1
    ELSE 0
  END AS chaid_is_own_bin,
  -- No value is fetched from a column with a verdict: 1 has too many, and 6 must first pass identifier.sql.
  CASE
    WHEN chaid_distinct > chaid_most THEN 1
    WHEN chaid_detects = 0 THEN 0
    WHEN chaid_long * 4 >= chaid_digits * 3 AND chaid_long > 0 AND chaid_largest = FLOOR(chaid_largest) THEN 6
    WHEN :is_integer = 1 AND chaid_largest - chaid_smallest + 1 BETWEEN chaid_cases * 0.89 AND chaid_cases * 2 THEN 6
    ELSE 0
  END AS chaid_verdict,
  -- A customary code for "no answer", such as -9 or 99, that stands well apart from the other values.
  CASE
    WHEN chaid_is_customary = 0 OR chaid_usual_least < 0 THEN NULL
    WHEN chaid_to < -1 OR (chaid_to = -1 AND chaid_usual_most > 10) THEN chaid_to
    WHEN chaid_to > 1.75 * chaid_usual_most AND chaid_usual_most > 0 THEN chaid_to
  END AS chaid_code
FROM (
  SELECT
    chaid_cells.*,
    SUM(CASE WHEN chaid_top IS NULL THEN 0 ELSE chaid_n END) OVER (PARTITION BY chaid_item) AS chaid_cases,
    SUM(CASE WHEN chaid_low = chaid_top THEN 1 WHEN chaid_low < chaid_top THEN 2 ELSE 0 END) OVER (PARTITION BY chaid_item) AS chaid_distinct,
    MIN(chaid_from) OVER (PARTITION BY chaid_item) AS chaid_smallest,
    MAX(chaid_to) OVER (PARTITION BY chaid_item) AS chaid_largest,
    SUM(CASE WHEN chaid_from <= -1e8 OR chaid_to >= 1e8 THEN chaid_n ELSE 0 END) OVER (PARTITION BY chaid_item) AS chaid_long,
    SUM(CASE WHEN chaid_to <= -10 OR chaid_from >= 10 THEN chaid_n ELSE 0 END) OVER (PARTITION BY chaid_item) AS chaid_digits,
    MIN(CASE WHEN chaid_is_customary = 0 THEN chaid_from END) OVER (PARTITION BY chaid_item) AS chaid_usual_least,
    MAX(CASE WHEN chaid_is_customary = 0 THEN chaid_to END) OVER (PARTITION BY chaid_item) AS chaid_usual_most
  FROM :cells AS chaid_cells
) AS chaid_facts
JOIN :rules AS chaid_rules ON chaid_facts.chaid_item = chaid_rules.chaid_item
