"""DuckDB's SQL."""

from chaid_sql.sql.dialects import Dialect, Replacing

DUCKDB = Dialect(
    "duckdb",
    most_items=128,
    most_bytes=2**40,
    replacing=Replacing.ONE_STATEMENT,
    # It ignores case, but shows a new table's name, and finds a file's, as it was spelled.
    folds_table_names=False,
    is_nan="ISNAN(x)",
    quotient="x // y",
    exact_text='CAST(x AS VARCHAR) COLLATE "binary"',
    md5_prefix="CAST('0x' || SUBSTRING(MD5(x), 1, y) AS BIGINT)",
    row_hash="CAST(HASH(x) >> 1 AS BIGINT)",
)
