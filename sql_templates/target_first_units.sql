-- How many clusters a large source's first rows hold. If these are many, there is no need to list the whole source's.
SELECT COUNT(DISTINCT chaid_cluster) AS chaid_units
FROM (SELECT chaid_cluster FROM :rows AS chaid_rows LIMIT 100000) AS chaid_first
