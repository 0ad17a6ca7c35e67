-- The same totals as counts_sets.sql, as a UNION ALL of counts_branch.sql. DuckDB keeps coded rows for all
-- the branches, and lets each branch read raw rows for itself, since it then reads its own column alone.
WITH chaid_shared AS (SELECT * FROM :rows AS chaid_rows)
SELECT * FROM :branches AS chaid_branches
