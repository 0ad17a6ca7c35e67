-- A source narrowed by the user's own filter. It has no alias, so the filter may name the table.
SELECT * FROM :source WHERE :condition
