-- The first of the files that a glob matches.
SELECT MIN(file) AS chaid_file FROM :files AS chaid_files
