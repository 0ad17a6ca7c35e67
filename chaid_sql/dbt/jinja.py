"""SQL as dbt reads it: a Jinja template, in which users' text must stay text."""

import re
from uuid import uuid4

from sqlglot import Expr, exp

from chaid_sql.sql.dialects import Dialect
from chaid_sql.sql.layout import laid_out

_MARKER = f"m{uuid4().hex}"
# What would open a Jinja tag, and the carriage return, which Jinja would turn into a line feed.
_JINJA = re.compile(r"\{[{%#\r]+|\r")
_SEED_TYPES = {int: exp.DType.BIGINT, float: exp.DType.DOUBLE, str: exp.DType.TEXT}


def jinja_text(text: str) -> str:
    """Write a template that renders as ``text``. A raw block would not do: the text could close it."""
    return _JINJA.sub(lambda found: "{{ " + jinja_string(found[0]) + " }}", text)


def jinja_string(text: str) -> str:
    """Write a string for use inside a Jinja tag."""
    return repr(text)


def dbt_relation() -> Expr:
    """Stand in for a ``ref()`` or ``source()`` until ``as_jinja`` writes the statement."""
    return exp.Table(this=exp.Identifier(this=_MARKER))


def as_jinja(statement: Expr, dialect: Dialect, reference: str) -> str:
    """Lay out a statement over ``dbt_relation``. It becomes a subquery, as dbt may give a relation its own alias."""
    text = jinja_text(laid_out(statement, dialect))
    return text.replace(_MARKER, "(SELECT * FROM {{ " + reference + " }})")


def seed_type(kind: type, dialect: Dialect) -> str:
    """Name the column type for Python's ``int``, ``float`` or ``str``."""
    return dialect.render(exp.DataType(this=_SEED_TYPES[kind]))
