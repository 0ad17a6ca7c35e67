"""Lay out exported SQL with a line for each WHEN, indented like the tree."""

import re
from uuid import uuid4

from sqlglot import Expr, exp

from chaid_sql.sql.dialects import Dialect


def laid_out(statement: Expr, dialect: Dialect) -> str:
    """sqlglot lays out the statement around markers, which then give way to each CASE and to the user's own SQL.

    Only our own line starts are indented, so a line break inside a string stays as it is.
    """
    if isinstance(statement, exp.Case):
        return _case_text(statement, dialect, "")
    marker = f"m{uuid4().hex}_"
    pieces = [node for node in statement.walk(prune=_is_piece) if _is_piece(node)]
    for at, piece in enumerate(pieces):
        piece.replace(exp.Var(this=f"{marker}{at}"))

    def restored(match: re.Match[str]) -> str:
        indent, before, piece = match[1], match[2], pieces[int(match[3])]
        return indent + before + _case_text(piece, dialect, indent)

    return re.sub(rf"(?m)^( *)(.*?){marker}(\d+)", restored, dialect.render(statement, pretty=True))


def _is_piece(node: Expr) -> bool:
    return isinstance(node, exp.Case) or (isinstance(node, exp.Var) and isinstance(node.parent, exp.Table))


def _case_text(node: Expr, dialect: Dialect, indent: str) -> str:
    if not isinstance(node, exp.Case):
        return dialect.render(node)
    inner = indent + "  "
    lines = [f"CASE {dialect.render(node.this)}" if node.this else "CASE"]
    for branch in node.args["ifs"]:
        lines.append(
            f"{inner}WHEN {dialect.render(branch.this)} THEN {_case_text(branch.args['true'], dialect, inner)}"
        )
    if otherwise := node.args.get("default"):
        lines.append(f"{inner}ELSE {_case_text(otherwise, dialect, inner)}")
    return "\n".join([*lines, f"{indent}END"])
