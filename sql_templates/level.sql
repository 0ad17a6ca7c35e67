-- Every contingency table of one level of a tree, for all its nodes and predictors at once.
--
-- The coded rows come from the source or from a scratch table. In them each predictor's value is a small code (its
-- category or its bin), and the codes lie side by side in the bits of a few integers.
WITH chaid_routed AS (
  -- Follow the splits so far to each row's part: an open node, or some of one.
  SELECT chaid_coded.*, :part AS chaid_part
  FROM :coded AS chaid_coded
),
chaid_keyed AS (
  -- The key is the part and the target's class in one number.
  SELECT chaid_routed.*, :key AS chaid_key
  FROM chaid_routed
  WHERE :is_wanted
),
chaid_packed AS (
  -- A pack is the key and the codes of a few predictors in one number.
  SELECT :packs, :target_values
  FROM chaid_keyed
),
chaid_by_pack AS (
  -- Count and sum by each pack in turn. See counts_sets.sql, or the form that the engine uses instead.
  SELECT * FROM :totals_by_pack AS chaid_totals
),
chaid_by_predictor AS (
  -- Take each pack apart. A slot is one code of one predictor.
  SELECT chaid_by_pack.*, :key_in_pack AS chaid_key, chaid_first_slot + :code_in_pack AS chaid_slot
  FROM chaid_by_pack
  JOIN :layout AS chaid_layout ON chaid_by_pack.chaid_item = chaid_layout.chaid_item
)
-- Only these totals are fetched.
SELECT chaid_key, chaid_slot, :totals
FROM chaid_by_predictor
GROUP BY chaid_key, chaid_slot
