"""The table that sets the branches of ``by`` side by side."""

from chaid_sql.analysis.branches import subtree, tops
from chaid_sql.analysis.gains import Record
from chaid_sql.analysis.importance import importance
from chaid_sql.analysis.records import group_figures
from chaid_sql.analysis.wording import branch_text
from chaid_sql.model.errors import InputError
from chaid_sql.model.tree import TreeModel


def driver_records(tree: TreeModel) -> list[Record]:
    """Return a record for each branch: its figures, its first split, and each predictor's importance in it."""
    if tree.settings.by is None:
        raise InputError("This tree was not grown with by=. For the drivers of the whole tree, see its importance.")
    used = [each["predictor"] for each in importance(tree) if each["splits"] and each["predictor"] != tree.settings.by]
    records = []
    for top in tops(tree):
        shares = {each["predictor"]: each["importance"] for each in importance(tree, top)}
        record = {
            "node": top.id,
            "condition": branch_text(tree, top),
            "n": top.n,
            **group_figures(tree, top.totals),
            "segments": sum(node.split is None for node in subtree(tree, top)),
            "split": top.split and top.split.column,
        }
        records.append(record | {f"importance_{column}": shares[column] for column in used})
    return records
