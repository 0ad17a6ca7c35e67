-- The types that a driver could not name. The source is an empty SELECT, which the join turns into a row of NULLs,
-- except on SQLite, where only the values have types.
SELECT :types FROM (SELECT 1 AS chaid_one) AS chaid_one LEFT JOIN :source AS chaid_source ON 1 = 1
