-- A source's rows with their segment and its prediction. This is what to_sql() returns.
SELECT chaid_segments.*, :outputs
FROM (SELECT chaid_source.*, :node AS chaid_node FROM :source AS chaid_source) AS chaid_segments
