"""The benchmark's tables. Each is a function of its row count alone, so every machine gets the same rows."""

from collections.abc import Mapping
from pathlib import Path

import duckdb

TEXT_LEVELS = (2, 3, 4, 5, 6, 8, 10, 12, 20, 40)
INTEGER_LEVELS = (3, 5, 7, 10)
DOUBLES = 6


def uniform(stream: int) -> str:
    """Write SQL for row ``i``'s draw from [0, 1) in one of many independent streams."""
    seed = f"i * 64 + {stream}" if stream < 64 else f"i, {stream}"
    return f"((hash({seed}) >> 11) / 2 ** 53)"


def skewed(stream: int, levels: int) -> str:
    return f"floor({uniform(stream)} ** 1.5 * {levels})::INT"


def predictors(first_stream: int = 0, suffix: str = "", *, decimals: int = 2) -> dict[str, str]:
    """Ten skewed categories, four small integers, and six exponential doubles of which three are 5% missing."""
    columns = {f"n{at}{suffix}": skewed(first_stream + at, levels) for at, levels in enumerate(TEXT_LEVELS)}
    for at, levels in enumerate(INTEGER_LEVELS):
        columns[f"o{at}{suffix}"] = f"1 + floor({uniform(first_stream + 20 + at)} * {levels})::INT"
    for at in range(DOUBLES):
        value = f"round(-100 * ln(1 - {uniform(first_stream + 30 + at)}), {decimals})"
        columns[f"x{at}{suffix}"] = f"if({uniform(first_stream + 40 + at)} < 0.05, NULL, {value})" if at % 2 else value
    return columns


LOG_ODDS = """(
    0.8 * (n2 % 2) + 0.5 * (n6 % 3) + 0.12 * o2 - 0.003 * least(coalesce(x1, 200), 300)
    + if(x0 > 80 AND n1 = 0, 0.6, 0) + if(n8 % 4 = 0 AND o1 > 2, 0.4, 0) - 1.2
)"""
# The log odds plus logistic noise. The binary target says whether it is positive.
LATENT = f"({LOG_ODDS} - ln(greatest({uniform(60)}, 1e-300) / (1 - {uniform(60)})))"
BINARY = f"({LATENT} > 0)::INT"


def base_table(
    path: Path, rows: int, *, columns: Mapping[str, str] | None = None, target: str = BINARY, order_by: str = ""
) -> Path:
    """Write 20 predictors and the target ``y`` as Parquet, unless the file is there. ``columns`` replace or add."""
    drawn = predictors() | dict(columns or {})
    shown = (f"'cat_' || {name} AS {name}" if name.startswith("n") else name for name in drawn)
    order = f"ORDER BY {order_by}" if order_by else ""
    return written(path, f"SELECT {', '.join(shown)}, y FROM ({drawn_rows(rows, drawn, target)}) {order}")


def drawn_rows(rows: int, columns: Mapping[str, str], target: str) -> str:
    """Write a SELECT of the row's number ``i``, the columns, and the target ``y``."""
    computed = ", ".join(f"{value} AS {name}" for name, value in columns.items())
    return f"SELECT *, {target} AS y FROM (SELECT i, {computed} FROM range({rows}) AS t(i))"


def written(path: Path, select: str) -> Path:
    """Write a SELECT's rows as Parquet, unless the file is there."""
    if path.exists():
        return path
    draft = path.with_suffix(".draft")
    with duckdb.connect() as conn:
        conn.execute("SET enable_progress_bar = false")
        conn.sql(select).write_parquet(str(draft))
    return draft.replace(path)
