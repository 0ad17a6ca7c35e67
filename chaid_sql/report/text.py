"""A tree, or its evaluation, as plain text for a terminal."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence

from chaid_sql.analysis import wording
from chaid_sql.analysis.gains import Record
from chaid_sql.analysis.records import risk_records
from chaid_sql.analysis.risk import area_under_curve, risk, stability_index
from chaid_sql.analysis.wording import label, printable
from chaid_sql.model.tree import Counted, Node, TreeModel
from chaid_sql.model.variables import Kind
from chaid_sql.report.notes import METHOD_NAMES, counted, dropped_notes, leak_notes, risk_name

_MOST_CATEGORIES = 5
_WIDTH = 110


def tree_text(tree: TreeModel) -> str:
    """Lead with each segment's size, rate and lift, then say what was inferred and what was left out."""
    is_tested = tree.root.test is not None
    header = ["node", "n", "mean" if tree.is_regression else "rate", "lift", *["test"] * is_tested]
    shows_class = not tree.is_regression and (len(tree.target.values) != 2 or tree.costs is not None)
    rows = [[*header, *["predicts"] * shows_class, "segment"]]
    for node, drawing in _outline(tree, tree.root, "", ""):
        lift = tree.lift(node)
        row = [str(node.id), f"{node.n:,}", wording.response_text(tree, tree.response(node.totals))]
        row.append(f"{lift:.2f}" if lift == lift else "-")
        row += [wording.response_text(tree, tree.response(node.test))] if node.test else []
        row += [label(tree.prediction(node), tree.target)] * shows_class
        rows.append([*row, drawing + _segment(tree, node)])
    risks = [f"{each['sample']} {each['risk']:.4g} (SE {each['standard_error']:.2g})" for each in risk_records(tree)]
    notes = [f"Risk ({risk_name(tree)}): {', '.join(risks)}", *_inferred(tree), *dropped_notes(tree.dropped)]
    return "\n".join([*_title(tree), "", *_aligned(rows), "", *map(_wrapped, notes + leak_notes(tree))])


def evaluation_text(tree: TreeModel, test: Counted) -> str:
    totals, measure = test.totals, "mean" if tree.is_regression else "rate"
    loss = risk(tree, totals)
    fit = f"RMSE {loss.estimate**0.5:.4g}" if tree.is_regression else f"AUC {area_under_curve(tree, totals):.3f}"
    rows = [["node", "train share", "test share", f"train {measure}", f"test {measure}", "segment"]]
    for leaf in tree.leaves:
        sides = (leaf.totals, tree.root.totals), (totals[leaf.id], totals[0])
        shares = [f"{own.weight / whole.weight:.1%}" for own, whole in sides]
        responses = [wording.response_text(tree, tree.response(own)) for own, _ in sides]
        rows.append([str(leaf.id), *shares, *responses, wording.rule_text(tree, leaf, most=_MOST_CATEGORIES)])
    unseen = [
        f"{printable(each.column)}: {counted(cases, 'case')} with {what}, never seen in training."
        for each in test.unseen
        for cases, what in ((each.new_values, "a new category"), (each.new_missing, "a missing value"))
        if cases
    ]
    summary = (
        f"{counted(loss.n, 'case')}. Risk ({risk_name(tree)}) {loss.estimate:.4g} (SE {loss.standard_error:.2g}). "
        f"{fit}. Stability index {stability_index(tree, totals):.3f}."
    )
    return "\n".join([summary, *unseen, *dropped_notes(test.dropped), "", *_aligned(rows)])


def table_text(columns: Sequence[str], records: Sequence[Record]) -> str:
    """Lay out records, without the columns that are empty and with any long one last."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.4g}"
        return "" if value is None else printable(", ".join(map(str, value)) if isinstance(value, list) else str(value))

    cells = {name: [name, *(cell(record[name]) for record in records)] for name in columns}
    shown = [column for column in cells.values() if any(column[1:]) or not records]
    shown.sort(key=lambda column: max(max(map(len, column)), 30))
    return "\n".join(line.rstrip() for line in _aligned(list(zip(*shown, strict=True))))


def _title(tree: TreeModel) -> list[str]:
    name, classes = printable(tree.target.name), tree.target.values
    kind = (
        tree.target.kind
        if tree.is_regression
        else f"{tree.target.kind}, {len(classes)} class{'es' * (len(classes) > 1)}"
    )
    sizes = f"{counted(tree.root.n, 'case')}, {counted(len(tree.leaves), 'segment')}"
    lines = [f"{METHOD_NAMES[tree.settings.method]} tree for {name} ({kind}): {sizes}"]
    return lines if tree.is_regression else [*lines, f"rate = share with {wording.response_name(tree)}"]


def _outline(tree: TreeModel, node: Node, own: str, inherited: str) -> Iterator[tuple[Node, str]]:
    yield node, own
    for child in node.children:
        joint, line = ("└─ ", "   ") if child == node.children[-1] else ("├─ ", "│  ")
        yield from _outline(tree, tree.nodes[child], inherited + joint, inherited + line)


def _segment(tree: TreeModel, node: Node) -> str:
    text = wording.branch_text(tree, node, most=_MOST_CATEGORIES) + (f'  "{printable(node.name)}"' if node.name else "")
    if node.winner:
        return f"{text}  [{printable(node.winner.column)}: {wording.statistic_text(tree, node.winner)}]"
    return f"{text}  [no split: {node.stop_reason}]" if len(tree.nodes) == 1 else text


def _inferred(tree: TreeModel) -> list[str]:
    by_kind = defaultdict(list)
    for variable in tree.predictors:
        by_kind[variable.kind].append(printable(variable.name) + " (rare values pooled)" * variable.pooled)
    lines = [f"{kind.capitalize()}: {', '.join(by_kind[kind])}" for kind in Kind if by_kind[kind]]
    return lines + [f"Left out: {printable(each.column)} ({printable(each.reason)})" for each in tree.left_out]


def _wrapped(note: str) -> str:
    return textwrap.fill(note, _WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Right-align every column but the last."""
    widths = [max(len(row[at]) for row in rows) for at in range(len(rows[0]) - 1)]
    return [
        "  ".join([*(cell.rjust(width) for cell, width in zip(row, widths, strict=False)), row[-1]]) for row in rows
    ]
