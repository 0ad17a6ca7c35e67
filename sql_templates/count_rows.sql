-- How many rows score() wrote.
SELECT COUNT(*) AS chaid_rows FROM :source AS chaid_source
