-- The commonest labels of each column. A label that only a handful of cases hold may be a person's name, so the rare
-- labels are pooled first. They are never fetched, and never sorted.
WITH chaid_labels AS (
  SELECT
    chaid_item,
    chaid_label,
    SUM(CASE WHEN chaid_value IS NULL THEN 0 ELSE chaid_count END) AS chaid_n,
    SUM(CASE WHEN chaid_value IS NULL THEN chaid_count ELSE 0 END) AS chaid_n_missing,
    SUM(CASE WHEN :is_time THEN chaid_count ELSE 0 END) AS chaid_n_times,
    COUNT(chaid_value) AS chaid_values,
    COUNT(CASE WHEN :is_wordy THEN 1 END) AS chaid_wordy_values
  FROM (
    SELECT chaid_counted.*, CASE WHEN chaid_count >= :least_cases THEN chaid_value END AS chaid_label
    FROM :counted_values AS chaid_counted
  ) AS chaid_pooled
  GROUP BY chaid_item, chaid_label
),
chaid_facts AS (
  SELECT
    chaid_item,
    chaid_label,
    chaid_n,
    SUM(chaid_n) OVER (PARTITION BY chaid_item) AS chaid_cases,
    SUM(chaid_n_missing) OVER (PARTITION BY chaid_item) AS chaid_missing,
    SUM(chaid_n_times) OVER (PARTITION BY chaid_item) AS chaid_times,
    SUM(chaid_values) OVER (PARTITION BY chaid_item) AS chaid_distinct,
    SUM(chaid_wordy_values) OVER (PARTITION BY chaid_item) AS chaid_wordy,
    COUNT(chaid_label) OVER (PARTITION BY chaid_item) AS chaid_not_rare,
    ROW_NUMBER() OVER (
      PARTITION BY chaid_item ORDER BY CASE WHEN chaid_label IS NULL THEN 0 ELSE chaid_n END DESC, chaid_label ASC
    ) AS chaid_rank
  FROM chaid_labels
),
chaid_judged AS (
  -- No label is fetched from a column with a verdict: 5 times as text, 1 too many, 2 mostly unique, 3 e-mail
  -- addresses or prose.
  SELECT
    chaid_facts.*,
    chaid_kept,
    CASE
      WHEN chaid_detects = 1 AND chaid_times * 2 > chaid_cases AND chaid_distinct > :few_values
        AND (chaid_distinct > chaid_kept OR chaid_not_rare * 2 < chaid_distinct) THEN 5
      WHEN chaid_distinct > chaid_most THEN 1
      WHEN chaid_distinct <= :few_values THEN 0
      WHEN chaid_distinct * 100 >= chaid_cases * chaid_unique_percent THEN 2
      WHEN chaid_detects = 1 AND chaid_wordy * 2 > chaid_distinct THEN 3
      ELSE 0
    END AS chaid_verdict
  FROM chaid_facts
  JOIN :rules AS chaid_rules ON chaid_facts.chaid_item = chaid_rules.chaid_item
)
SELECT
  chaid_item,
  -- Where some labels must be pooled in any case, so is one that a single case holds.
  CASE WHEN chaid_verdict = 0 AND (chaid_distinct <= chaid_kept OR chaid_n > 1) THEN chaid_label END AS chaid_kept_label,
  chaid_n,
  chaid_distinct,
  chaid_cases,
  chaid_missing,
  chaid_verdict
FROM chaid_judged
WHERE chaid_rank = 1 OR (chaid_rank <= chaid_kept AND chaid_verdict = 0)
