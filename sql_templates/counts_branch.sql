-- Totals by one column, as a branch of counts_union.sql.
SELECT :item AS chaid_item, :value AS chaid_value, :keys, :totals
FROM chaid_shared
WHERE :condition
GROUP BY :group, :key_groups
