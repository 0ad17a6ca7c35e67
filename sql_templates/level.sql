-- Every contingency table of one level of the tree: totals by node and class (chaid_key) and by category
-- (chaid_slot). Several predictors may share a packed code; they are summed apart here, before anything is fetched.
SELECT chaid_key, chaid_slot, :totals
FROM (
  SELECT
    chaid_counts.*,
    chaid_first_slot + CAST(FLOOR(chaid_value / chaid_stride) AS BIGINT) % chaid_size AS chaid_slot
  FROM :counts AS chaid_counts
  JOIN :layout AS chaid_layout ON chaid_counts.chaid_item = chaid_layout.chaid_item
) AS chaid_slots
GROUP BY chaid_key, chaid_slot
