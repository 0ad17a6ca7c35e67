"""PostgreSQL's SQL."""

from chaid_sql.model.values import ValueType
from chaid_sql.sql.dialects import Dialect, Replacing

POSTGRES = Dialect(
    "postgres",
    replacing=Replacing.TRANSACTION,
    epoch="EXTRACT(EPOCH FROM x)",
    is_nan="x = CAST('NaN' AS DOUBLE PRECISION)",
    nan_types=(ValueType.FLOAT, ValueType.DECIMAL),
    quotient="x / y",
    exact_text='CAST(x AS TEXT) COLLATE "C"',
    # What a backslash means depends on the session's standard_conforming_strings.
    unwritable=r"[\\\0]",
    md5_prefix="CAST(CAST('x' || LPAD(LEFT(MD5(x), y), 16, '0') AS BIT(64)) AS BIGINT)",
    # A row's text would depend on the session's time zone.
    row_hash="HASH_RECORD_EXTENDED(ROW(x), 0) & 9223372036854775807",
    # COALESCE takes a domain to its base type.
    type_name="""(
        SELECT CASE typcategory
            WHEN 'S' THEN 'text'
            WHEN 'E' THEN 'enum' || CAST(
                (SELECT JSON_AGG(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = pg_type.oid) AS TEXT
            )
            ELSE CAST(typname AS TEXT)
        END
        FROM pg_type WHERE pg_type.oid = CAST(PG_TYPEOF(COALESCE(x, NULL)) AS OID)
    )""",
)
