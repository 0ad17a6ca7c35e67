-- Each distinct value of each column, with facts about its column and a verdict on it. A verdict above 0 marks
-- a column whose values must stay in the database: 1 too many, 2 mostly unique, 3 e-mails or prose, 4 a counter.
SELECT
  chaid_facts.*,
  chaid_rules.chaid_kept,
  chaid_rules.chaid_bins,
  CASE
    WHEN chaid_distinct > chaid_rules.chaid_most THEN 1
    WHEN chaid_distinct <= 10 THEN 0
    WHEN chaid_distinct * 100 >= chaid_cases * chaid_rules.chaid_unique_percent THEN 2
    WHEN chaid_rules.chaid_wary = 0 THEN 0
    WHEN chaid_wordy * 2 > chaid_distinct THEN 3
    WHEN chaid_distinct < chaid_cases AND (chaid_distinct < 1000 OR chaid_distinct * 10 < chaid_cases * 9) THEN 0
    WHEN chaid_span < chaid_cases * 2 THEN 4
    ELSE 0
  END AS chaid_verdict
FROM (
  SELECT
    chaid_item,
    chaid_value,
    chaid_n,
    COUNT(chaid_value) OVER (PARTITION BY chaid_item) AS chaid_distinct,
    SUM(CASE WHEN chaid_value IS NULL THEN 0 ELSE chaid_n END) OVER (PARTITION BY chaid_item) AS chaid_cases,
    SUM(CASE WHEN chaid_value IS NULL THEN chaid_n ELSE 0 END) OVER (PARTITION BY chaid_item) AS chaid_missing,
    :wordy AS chaid_wordy,
    :span AS chaid_span
  FROM (SELECT chaid_item, :present AS chaid_value, :n AS chaid_n FROM :counts AS chaid_counts) AS chaid_values
) AS chaid_facts
JOIN :rules AS chaid_rules ON chaid_facts.chaid_item = chaid_rules.chaid_item
