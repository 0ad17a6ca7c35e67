-- The records of an untidy text file as lists of fields, for exported SQL, which cannot make a tidy copy first.
-- Records above the first case are skipped by position; blank lines, totals and footnotes by their text.
SELECT :columns
FROM (
  SELECT *, :fields AS chaid_fields
  FROM (SELECT UNNEST(chaid_list) AS chaid_record, GENERATE_SUBSCRIPTS(chaid_list, 1) AS chaid_position
        FROM (SELECT :records AS chaid_list FROM :file AS chaid_file) AS chaid_text) AS chaid_records
) AS chaid_split
WHERE chaid_position > :skip AND NOT LIST_HAS(:asides, :joined)
