-- A survey's sampling units, as short hashes of their strata and clusters, with the cases of each. No id is fetched,
-- and nothing at all if there are more than :most units.
SELECT :stratum_hash AS chaid_stratum_hash, :unit_hash AS chaid_unit_hash, chaid_n
FROM (
  SELECT :columns, :count, COUNT(*) OVER () AS chaid_units
  FROM :rows AS chaid_rows
  GROUP BY :columns
) AS chaid_listed
WHERE chaid_units <= :most
