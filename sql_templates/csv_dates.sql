-- The date formats that DuckDB guessed for a CSV file, and the latest day of a month in its dates.
SELECT "DateFormat", "TimestampFormat", (SELECT MAX(:day) FROM :source AS chaid_source) AS chaid_day
FROM :sniffed AS chaid_sniffed
