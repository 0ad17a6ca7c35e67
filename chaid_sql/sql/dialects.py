"""What each SQL dialect can do, as data. docs/engines.md says how each entry was checked."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cache

import sqlglot
from sqlglot import Expr, exp

from chaid_sql.model.errors import unknown_name
from chaid_sql.model.values import ValueType
from chaid_sql.sql.templates import enclosed

_BRANCHING_ROWS = 40_000


class Shape(Enum):
    """How totals by many columns come from one statement. Each has a template, ``counts_<shape>.sql``."""

    SETS = "sets"
    CROSS = "cross"
    UNION = "union"
    EXPLODE = "explode"


class Replacing(Enum):
    """How a new table takes the place of an old one, so that a failure loses neither."""

    ONE_STATEMENT = "CREATE OR REPLACE"
    TRANSACTION = "drop the old and rename the new, in one transaction"
    RENAMES = "rename the old, rename the new, and only then drop the old"
    NEVER = "no table can be renamed"


@dataclass(frozen=True)
class Dialect:
    """A dialect's capabilities. Fields that hold SQL are in the dialect's own syntax, about values ``x`` and ``y``."""

    name: str
    shape: Shape = Shape.CROSS
    # The most columns tabulated by one statement, and its longest text.
    most_items: int = 48
    most_bytes: int = 900_000
    # The template that makes a scratch table, where one is safe and pays.
    scratch: str | None = None
    # A stored sample pays for its extra statements.
    samples: bool = False
    # Only a GROUP BY of its own for each column is spread over the processors.
    branches: bool = False
    replacing: Replacing = Replacing.RENAMES
    table_options: str = ""
    # Constant lists that can be indexed and searched, and one-byte integers: DuckDB's fast path.
    lists: bool = False
    # An unknown quoted name is read as a string, so exported SQL must qualify its columns.
    qualifies: bool = False
    # How deeply CASEs may nest, where a tree can be deeper.
    deepest_case: int | None = None
    # Ends a subquery whose columns would otherwise be computed again at each use.
    fence: str | None = None
    # Rewrites a VALUES list, where sqlglot's form of one would lose the columns' names or types.
    constants: Callable[[exp.Values], Expr] | None = None
    # Where x is in the array y, from 1, or 0; given where that is quicker than a CASE.
    position: str | None = None
    # True of NaN; None where there is no such value.
    is_nan: str | None = None
    nan_types: tuple[ValueType, ...] = (ValueType.FLOAT,)
    # Where infinity cannot be cast from its name.
    infinity: str | None = None
    quotient: str = "CAST(FLOOR(x / y) AS BIGINT)"
    # Text that compares byte by byte, whatever the column's type and collation, and the length of such text.
    exact_text: str = "CAST(x AS VARCHAR)"
    length: str = "LENGTH(x)"
    # A pattern for the characters that cannot be written in a string, and one of them from its code.
    unwritable: str = "\0"
    character: str = "CHR(x)"
    # Where the standard cast to a type would fail or lose digits, and where a literal's text needs yet another.
    # A decimal literal has y digits after its point.
    casts: Mapping[ValueType, str] = field(default_factory=dict, compare=False)
    literals: Mapping[ValueType, str] = field(default_factory=dict, compare=False)
    # The first y hex digits of the MD5 of text, as an integer.
    md5_prefix: str | None = None
    # A quicker non-negative hash of any number of columns, given as ``x``.
    row_hash: str | None = None
    # Names the type of a column that the driver could not: from its values if ``is_untyped``, or else from a NULL.
    type_name: str | None = None
    is_untyped: bool = False

    def shape_for(self, rows: int, *, by_column: bool = False) -> Shape:
        """``by_column`` says that each column can be read alone at little cost."""
        # On few rows, planning a branch for each column costs more than running them all.
        if rows < _BRANCHING_ROWS:
            return Shape.CROSS if self.shape is Shape.UNION else self.shape
        return Shape.UNION if by_column and self.branches else self.shape

    def fenced(self, rows: Expr) -> Expr:
        """Have a SELECT's columns computed once for each row."""
        if self.fence:
            ending = self.fragment(f"SELECT 1 {self.fence}")
            for clause in ("limit", "offset"):
                rows.set(clause, ending.args.get(clause))
        return rows

    def render(self, statement: Expr, *, pretty: bool = False) -> str:
        """Return SQL text. It may alter the tree, which is not copied."""
        if self.constants:
            for values in list(statement.find_all(exp.Values)):
                values.replace(self.constants(values))
        return statement.sql(dialect=self.name, pretty=pretty, copy=False)

    def fragment(self, sql: str, *operands: Expr, y: Expr | None = None) -> Expr:
        """Fill ``x`` and ``y`` in a piece of this dialect's SQL. Several operands become a list of arguments."""
        expression = _parsed(sql, self.name).copy()
        for column in list(expression.find_all(exp.Column)):
            filled = [each.copy() for each in {"x": operands, "y": [y] if y else []}.get(column.name, ())]
            if filled and column is expression:
                return filled[0]
            if filled:
                column.replace(filled if len(filled) > 1 else enclosed(filled[0]))
        return expression


def _numbered_columns(values: exp.Values) -> Expr:
    columns = [exp.column(f"column{at}").as_(name) for at, name in enumerate(values.alias_column_names, 1)]
    return exp.select(*columns).from_(exp.Values(expressions=values.expressions), copy=False).subquery(values.alias)


def _typed_columns(values: exp.Values) -> Expr:
    structure = exp.Literal.string(", ".join(f"{name} Int64" for name in values.alias_column_names))
    function = exp.Anonymous(this="VALUES", expressions=[structure, *values.expressions])
    return exp.Table(this=function, alias=exp.TableAlias(this=exp.to_identifier(values.alias)))


_DUCKDB = Dialect(
    "duckdb",
    shape=Shape.UNION,
    most_items=128,
    most_bytes=2**40,
    scratch="create_scratch",
    replacing=Replacing.ONE_STATEMENT,
    samples=True,
    branches=True,
    lists=True,
    is_nan="ISNAN(x)",
    quotient="x // y",
    exact_text='CAST(x AS VARCHAR) COLLATE "binary"',
    md5_prefix="CAST('0x' || SUBSTRING(MD5(x), 1, y) AS BIGINT)",
    row_hash="CAST(HASH(x) >> 1 AS BIGINT)",
)

_POSTGRES = Dialect(
    "postgres",
    shape=Shape.SETS,
    scratch="create_scratch",
    replacing=Replacing.TRANSACTION,
    samples=True,
    branches=True,
    fence="OFFSET 0",
    is_nan="x = CAST('NaN' AS DOUBLE PRECISION)",
    nan_types=(ValueType.FLOAT, ValueType.DECIMAL),
    quotient="x / y",
    exact_text='CAST(x AS TEXT) COLLATE "C"',
    md5_prefix="CAST(CAST('x' || LPAD(LEFT(MD5(x), y), 16, '0') AS BIT(64)) AS BIGINT)",
    row_hash="HASHTEXTEXTENDED(CAST(ROW(x) AS TEXT), 0) & 9223372036854775807",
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

_MYSQL = Dialect(
    "mysql",
    infinity="1.7976931348623157e308",
    quotient="x DIV y",
    exact_text="CAST(CONVERT(x USING utf8mb4) AS BINARY)",
    length="CHAR_LENGTH(CONVERT(x USING utf8mb4))",
    # What a backslash means depends on the session's sql_mode.
    unwritable=r"[\\\0\a\b\t\n\v\f\r]",
    character="CHAR(x USING utf8mb4)",
    casts={ValueType.TIMESTAMP: "CAST(x AS DATETIME(6))", ValueType.TIME: "CAST(x AS TIME(6))"},
    literals={ValueType.TIMESTAMPTZ: "CONVERT_TZ(SUBSTRING_INDEX(x, '+', 1), '+00:00', @@time_zone)"},
    md5_prefix="CAST(CONV(LEFT(MD5(CONVERT(x USING utf8mb4)), y), 16, 10) AS SIGNED)",
    type_name="CASE WHEN CHARSET(x) = 'binary' THEN 'binary' ELSE 'text' END",
)

# Times are text, which compares rightly once it has six decimals.
_SQLITE_MOMENT = "SUBSTR(REPLACE(x, 'T', ' ') || SUBSTR('.000000', 1 + (LENGTH(x) > 19)), 1, 26)"
_SQLITE = Dialect(
    "sqlite",
    scratch="create_scratch",
    replacing=Replacing.TRANSACTION,
    qualifies=True,
    deepest_case=5,
    constants=_numbered_columns,
    fence="LIMIT 9223372036854775807 OFFSET 0",
    infinity="9e999",
    quotient="x / y",
    exact_text="CAST(x AS TEXT) COLLATE BINARY",
    casts={
        ValueType.TIMESTAMP: _SQLITE_MOMENT,
        ValueType.TIMESTAMPTZ: "STRFTIME('%Y-%m-%d %H:%M:%f', x) || '000+00:00'",
        ValueType.TIME: "x",
    },
    literals=dict.fromkeys([ValueType.DATE, ValueType.TIMESTAMP, ValueType.TIMESTAMPTZ], "x"),
    md5_prefix="CHAID_MD5(x) >> (60 - 4 * y)",
    type_name="""CASE SUM(DISTINCT CASE TYPEOF(x)
        WHEN 'integer' THEN 1 WHEN 'real' THEN 2 WHEN 'blob' THEN 32
        WHEN 'text' THEN CASE
            WHEN NOT x GLOB '????-??-??*' THEN 16
            WHEN DATE(x) = x THEN 4
            WHEN DATETIME(x) IS NOT NULL AND x GLOB '???????????*:*:*' AND NOT SUBSTR(x, 20) GLOB '*[^.0-9]*' THEN 8
            ELSE 16
        END
    END)
        WHEN 1 THEN 'integer' WHEN 2 THEN 'double' WHEN 3 THEN 'real' WHEN 4 THEN 'date' WHEN 8 THEN 'timestamp(9)'
        ELSE CASE WHEN MAX(TYPEOF(x) = 'blob') THEN 'blob' ELSE 'text' END
    END""",
    is_untyped=True,
)

_CLICKHOUSE = Dialect(
    "clickhouse",
    shape=Shape.SETS,
    # Well under the 256 KiB of text allowed, which keeps a statement under 50,000 syntax elements too.
    most_bytes=120_000,
    replacing=Replacing.ONE_STATEMENT,
    table_options="ENGINE = MergeTree ORDER BY tuple()",
    constants=_typed_columns,
    is_nan="isNaN(x)",
    quotient="intDiv(x, y)",
    exact_text="toString(x)",
    length="lengthUTF8(x)",
    character="char(x)",
    casts={
        ValueType.INTEGER: "toInt128(x)",
        ValueType.DATE: "toDate32(x)",
        ValueType.TIMESTAMP: "toDateTime64(x, 6)",
        ValueType.TIMESTAMPTZ: "toDateTime64(x, 6, 'UTC')",
    },
    literals={ValueType.TIMESTAMPTZ: "parseDateTime64BestEffort(x, 6, 'UTC')", ValueType.DECIMAL: "toDecimal256(x, y)"},
    md5_prefix="toInt64(bitShiftRight(halfMD5(x), toUInt8(64 - 4 * y)))",
    row_hash="toInt64(bitShiftRight(sipHash64(toString(tuple(x))), 1))",
)

_TRINO = Dialect(
    "trino",
    shape=Shape.EXPLODE,
    is_nan="IS_NAN(x)",
    quotient="x / y",
    casts={
        ValueType.TIMESTAMP: "CAST(x AS TIMESTAMP(6))",
        ValueType.TIMESTAMPTZ: "CAST(x AS TIMESTAMP(6) WITH TIME ZONE)",
        ValueType.TIME: "CAST(x AS TIME(6))",
    },
    md5_prefix="FROM_BASE(SUBSTR(TO_HEX(MD5(TO_UTF8(x))), 1, y), 16)",
)

_SPARK = Dialect(
    "spark",
    shape=Shape.EXPLODE,
    scratch="cache_scratch",
    samples=True,
    position="ARRAY_POSITION(y, x)",
    is_nan="ISNAN(x)",
    quotient="x DIV y",
    # Spark would substitute a variable for ${name}.
    unwritable=r"\0|\$(?=\{)",
    casts={ValueType.TIMESTAMP: "CAST(x AS TIMESTAMP_NTZ)", ValueType.TIMESTAMPTZ: "CAST(x AS TIMESTAMP)"},
    md5_prefix="CAST(CONV(SUBSTRING(MD5(x), 1, y), 16, 10) AS BIGINT)",
    row_hash="SHIFTRIGHTUNSIGNED(XXHASH64(CAST(STRUCT(x) AS STRING)), 1)",
)

_SNOWFLAKE = Dialect(
    "snowflake",
    shape=Shape.SETS,
    replacing=Replacing.ONE_STATEMENT,
    is_nan="x = CAST('NaN' AS DOUBLE)",
    infinity="CAST('inf' AS DOUBLE)",
    exact_text="COLLATE(CAST(x AS VARCHAR), '')",
    casts={ValueType.TIMESTAMP: "CAST(x AS TIMESTAMP_NTZ(6))", ValueType.TIMESTAMPTZ: "CAST(x AS TIMESTAMP_TZ(6))"},
    md5_prefix="TO_NUMBER(SUBSTRING(MD5(x), 1, y), 'XXXXXXXXXXXXXXX')",
    row_hash="ABS(HASH(x))",
)

_BIGQUERY = Dialect(
    "bigquery",
    shape=Shape.SETS,
    replacing=Replacing.ONE_STATEMENT,
    is_nan="IS_NAN(x)",
    quotient="DIV(x, y)",
    exact_text="COLLATE(CAST(x AS STRING), '')",
    md5_prefix="CAST('0x' || SUBSTR(TO_HEX(MD5(x)), 1, y) AS INT64)",
)

# Its grouping sets may hold no constant, which a node's number at the root would be.
_REDSHIFT = Dialect(
    "redshift",
    replacing=Replacing.TRANSACTION,
    is_nan="x = CAST('NaN' AS DOUBLE PRECISION)",
    quotient="x / y",
    exact_text="CAST(x AS VARCHAR(65535))",
    md5_prefix="STRTOL(SUBSTRING(MD5(x), 1, y), 16)",
)

_KNOWN = {
    each.name: each
    for each in (
        *(_DUCKDB, _POSTGRES, _MYSQL, _SQLITE, _CLICKHOUSE, _TRINO, _SPARK, _SNOWFLAKE, _BIGQUERY, _REDSHIFT),
        replace(_TRINO, name="athena", most_bytes=250_000, replacing=Replacing.NEVER),
        # A SQL warehouse has no CACHE TABLE.
        replace(_SPARK, name="databricks", scratch=None, replacing=Replacing.ONE_STATEMENT),
    )
}
_SYNONYMS = {"postgresql": "postgres", "mariadb": "mysql"}


def find_dialect(name: str) -> Dialect:
    """Return the dialect of that name. One that only sqlglot knows gets the plainest SQL."""
    folded = _SYNONYMS.get(str(name).lower(), str(name).lower())
    names = [each.value for each in sqlglot.dialects.Dialects if each.value]
    if folded not in names:
        raise unknown_name("dialect", name, names)
    return _KNOWN.get(folded) or Dialect(folded)


@cache
def _parsed(sql: str, dialect: str) -> Expr:
    return sqlglot.parse_one(sql, dialect=dialect)
