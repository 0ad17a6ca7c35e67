"""SQL as syntax trees: templates, dialect capabilities, literals and routing. Nothing here holds a connection."""

from sqlglot.expressions import Expr

__all__ = ["Expr"]
