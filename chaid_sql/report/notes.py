"""What a reader should know beside a tree, in sentences that the printed summary and the report share."""

from chaid_sql.analysis.importance import likely_leaks
from chaid_sql.analysis.wording import printable
from chaid_sql.model.settings import Method
from chaid_sql.model.tree import Dropped, TreeModel

METHOD_NAMES = {
    Method.CHAID: "CHAID",
    Method.EXHAUSTIVE: "Exhaustive CHAID",
    Method.CART: "CART",
    Method.ID3: "ID3",
    Method.C45: "C4.5",
}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def risk_name(tree: TreeModel) -> str:
    return "mean squared error" if tree.is_regression else "mean cost" if tree.costs else "share misclassified"


def dropped_notes(dropped: Dropped) -> list[str]:
    reasons = {"a missing target": dropped.missing_target, "a missing or zero weight": dropped.no_weight}
    return [f"Dropped {counted(rows, 'row')} with {reason}." for reason, rows in reasons.items() if rows]


def leak_notes(tree: TreeModel) -> list[str]:
    measure = "eta" if tree.is_regression else "Cramér's V"
    return [
        f"Likely leak: {printable(leak.column)} alone all but decides {printable(tree.target.name)} "
        f"({measure} {leak.effect:.2f}). Exclude it if it is not known before the outcome."
        for leak in likely_leaks(tree)
    ]
