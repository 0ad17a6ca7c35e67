-- Columns computed from the rows of a source. Always a subquery or a scratch table: it is never fetched.
SELECT :columns FROM :source AS chaid_source WHERE :condition
