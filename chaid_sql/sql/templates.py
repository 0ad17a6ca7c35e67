"""Load the statements in sql_templates/ and fill their ``:placeholders`` with syntax trees."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import sqlglot
from sqlglot import Expr, exp

_PACKAGE = Path(__file__).parent.parent
# Inside the package once installed; beside it in a checkout.
_FOLDER = next(path for path in (_PACKAGE / "sql_templates", _PACKAGE.parent / "sql_templates") if path.is_dir())

Part = Expr | Sequence[Expr] | None


def template(name: str, /, **parts: Part) -> Expr:
    """Return the statement in a file of sql_templates/, filled as by ``fill``."""
    return fill(_text_of(name), **parts)


def fill(sql: str, /, **parts: Part) -> Expr:
    """Return a statement, written in sqlglot's own dialect, with every placeholder filled.

    A list is spliced into the list around its placeholder, and None removes the clause. The statement takes over the
    parts, which are copied only where a placeholder recurs.
    """
    statement = _parsed(sql).copy()
    slots = list(statement.find_all(exp.Placeholder))
    if {slot.name for slot in slots} != parts.keys():
        raise TypeError(f"{sql[:80]!r} takes {sorted({slot.name for slot in slots})}, not {sorted(parts)}")
    used = set()
    for slot in slots:
        part, again = parts[slot.name], slot.name in used
        used.add(slot.name)
        if part is None:
            assert slot.parent
            slot.parent.pop()
        elif isinstance(part, Expr):
            _put(slot, part.copy() if again else part)
        else:
            slot.replace([each.copy() if again else each for each in part])
    return statement


def enclosed(expression: Expr) -> Expr:
    """Add the parentheses that an operand may need; sqlglot's constructors add none."""
    is_operator = isinstance(expression, exp.Binary | exp.Not | exp.Predicate) and not isinstance(expression, exp.Func)
    return exp.Paren(this=expression) if is_operator or isinstance(expression, exp.Connector) else expression


def _put(slot: Expr, part: Expr) -> None:
    parent = slot.parent
    if not isinstance(parent, exp.Table):
        slot.replace(enclosed(part) if isinstance(parent, exp.Binary | exp.Not) else part)
        return
    relation = exp.Subquery(this=part) if isinstance(part, exp.Select | exp.SetOperation) else part
    if alias := parent.args.get("alias"):
        if own := relation.args.get("alias"):
            alias.set("columns", own.args.get("columns"))
        relation.set("alias", alias)
    parent.replace(relation)


@cache
def _text_of(name: str) -> str:
    return (_FOLDER / f"{name}.sql").read_text(encoding="utf-8")


@cache
def _parsed(sql: str) -> Expr:
    statement = sqlglot.parse_one(sql)
    for node in statement.walk():
        node.comments = None
    return statement
