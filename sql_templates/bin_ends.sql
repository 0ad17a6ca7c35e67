-- The largest value of each bin, from the cells of histogram.sql. A cell that a bin may end inside is returned by
-- its number instead, for bin_ends_in_cells.sql.
WITH chaid_ranked AS (
  SELECT
    chaid_weighed.*,
    SUM(chaid_rest_n) OVER (PARTITION BY chaid_item) AS chaid_rest,
    SUM(chaid_is_own_bin) OVER (PARTITION BY chaid_item) AS chaid_own_bins,
    SUM(chaid_rest_n) OVER (PARTITION BY chaid_item ORDER BY chaid_top ASC ROWS UNBOUNDED PRECEDING) AS chaid_through,
    SUM(chaid_is_own_bin) OVER (PARTITION BY chaid_item ORDER BY chaid_top ASC ROWS UNBOUNDED PRECEDING) AS chaid_own_bins_through
  FROM (
    SELECT chaid_histogram.*, CASE WHEN chaid_top IS NULL OR chaid_is_own_bin = 1 THEN 0 ELSE chaid_n END AS chaid_rest_n
    FROM :histogram AS chaid_histogram
  ) AS chaid_weighed
),
chaid_spanned AS (
  -- One value has one mid-rank. A cell of several spans the ranks from its first case to its last.
  SELECT
    chaid_ranked.*,
    CASE WHEN chaid_bins > chaid_own_bins THEN chaid_bins - chaid_own_bins ELSE 1 END AS chaid_rest_bins,
    2 * chaid_through - chaid_rest_n + 1 AS chaid_middle,
    CASE WHEN chaid_low < chaid_top AND chaid_is_own_bin = 0 THEN chaid_rest_n - 1 ELSE 0 END AS chaid_reach
  FROM chaid_ranked
),
chaid_numbered AS (
  SELECT
    chaid_spanned.*,
    CASE WHEN chaid_top IS NOT NULL THEN :first_bin END AS chaid_bin,
    CASE
      WHEN chaid_verdict = 0 AND chaid_low < chaid_top AND (chaid_is_own_bin = 1 OR :first_bin < :last_bin) THEN chaid_cell
    END AS chaid_open_cell
  FROM chaid_spanned
)
SELECT
  chaid_item,
  chaid_bin,
  chaid_open_cell,
  chaid_code,
  MAX(CASE WHEN chaid_verdict = 0 AND chaid_open_cell IS NULL THEN chaid_top END) AS chaid_end,
  SUM(chaid_n) AS chaid_bin_cases,
  MAX(chaid_is_own_bin) AS chaid_stands_alone,
  MIN(chaid_through - chaid_rest_n) AS chaid_rest_before,
  MIN(chaid_own_bins_through) AS chaid_own_bins_before,
  MAX(chaid_rest) AS chaid_rest_cases,
  MAX(chaid_rest_bins) AS chaid_shared_bins,
  MAX(chaid_distinct) AS chaid_distinct_at_least,
  MAX(chaid_verdict) AS chaid_column_verdict
FROM chaid_numbered
GROUP BY chaid_item, chaid_bin, chaid_open_cell, chaid_code
