-- The first rows of a large source, kept in a scratch table. They steer the plan and never the tree.
SELECT :columns FROM :source AS chaid_source WHERE :condition LIMIT :size
