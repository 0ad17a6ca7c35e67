-- A dbt test, one such SELECT a predictor: each value that training never saw (NULL for missing), and its rows.
SELECT :predictor AS predictor, unseen_value, COUNT(*) AS row_count
FROM (SELECT :text AS unseen_value FROM :scored AS chaid_source WHERE :condition) AS chaid_unseen
GROUP BY unseen_value
