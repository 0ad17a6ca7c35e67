-- Each row once for each cross-validation tree that needs a level, so that one scan serves them all.
SELECT chaid_rows.*, chaid_copies.chaid_copy FROM :rows AS chaid_rows CROSS JOIN :copies AS chaid_copies
