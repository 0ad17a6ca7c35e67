"""The tables about a tree's segments: one by one, and by tenths of the cases."""

import math
from collections.abc import Callable
from dataclasses import replace

from chaid_sql.analysis.branches import change_parts
from chaid_sql.analysis.gains import Record, gains_by_percentile, ranked_leaves
from chaid_sql.analysis.wording import label, name_of, printable, response_name
from chaid_sql.model.cells import Totals
from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.report import captions
from chaid_sql.report.charts import has_gains
from chaid_sql.report.figures import amount, counted, figures_of
from chaid_sql.report.samples import samples
from chaid_sql.report.table import Cell, Column, Holds, Table, count_cell, lift_cell, share_cell, table_of, text_cell
from chaid_sql.report.typeset import shortened
from chaid_sql.targets.registry import target_of

NodeColumns = dict[Column, Callable[[Node], Cell]]

_MOST_DETAIL_EMS = 24


def segment_table(tree: TreeModel) -> Table:
    """Return a row a segment, from the highest response down. A rule's detail is the segment's name."""
    columns: NodeColumns = {
        Column("Node", Holds.NODE): lambda node: Cell(node.id, str(node.id)),
        Column("Segment", Holds.RULE): lambda node: _rule_cell(tree, node),
    }
    note = f"Every case is in exactly one segment. {response_note(tree)}"
    return table_of("Segments", note, columns | figure_columns(tree), ranked_leaves(tree))


def figure_columns(tree: TreeModel) -> NodeColumns:
    """Return the columns of figures that describe a node."""
    figures, target = figures_of(tree), target_of(tree)
    measure = target.words.response
    columns: NodeColumns = {
        Column("Cases", Holds.COUNT): lambda node: count_cell(node.n),
        Column("Share of cases", Holds.SHARE): lambda node: share_cell(captions.share_of_cases(tree, node)),
    }
    if figures.is_comparison:
        columns |= _group_columns(tree)
    columns[response_column(tree)] = _main_cell(tree)
    if math.isfinite(target.interval(tree.root.totals)[0]):
        columns[Column("95% interval", Holds.INTERVAL)] = lambda node: text_cell(figures.interval(node.totals))
    if target.has_lift:
        columns[Column("Lift", Holds.LIFT)] = lambda node: lift_cell(target.lift(node.totals))
    if figures.is_comparison:
        columns |= _change_columns(tree)
    if tree.settings.weight and math.isfinite(target.effective_base(tree.root.totals)):
        columns[Column("Effective base", Holds.COUNT)] = lambda node: count_cell(target.effective_base(node.totals))
    if tree.root.test:
        columns[Column("Test cases", Holds.COUNT)] = lambda node: count_cell(_test(node).n)
        tested = Column(f"Test {measure}", response_holds(tree))
        columns[tested] = lambda node: response_cell(tree, target.response(_test(node)))
    if captions.shows_prediction(tree):
        columns[Column("Predicts", Holds.TEXT)] = lambda node: text_cell(captions.prediction(tree, node))
    return columns


def response_note(tree: TreeModel) -> str:
    """Say what the main column is, and what the columns that need it mean."""
    figures, measure = figures_of(tree), target_of(tree).words.response
    if figures.is_comparison:
        baseline, other = captions.compared_groups(tree)
        unit = "as a share of it" if figures.has_clear_change else "in its own units"
        note = (
            f"The difference is {other} minus {baseline} in the {captions.measured(tree)}. "
            f"A segment's part of the overall change is given {unit}: mix comes from the segment's share of the cases "
            "differing between the groups, and rate from the difference within it."
        )
    else:
        note = f"The {measure} is the {captions.measured(tree)}."
    if tree.settings.weight:
        note += " The effective base is the number of unweighted cases that would be as precise."
    return note


def decile_tables(tree: TreeModel) -> list[Table]:
    """Return, for each sample, what the top 10%, 20% and so on of the cases hold."""
    figures, target = figures_of(tree), target_of(tree)
    columns: dict[Column, Callable[[Record], Cell]] = {
        Column("Top", Holds.SHARE): lambda row: Cell(row["percentile"] / 100, f"{row['percentile']:.0f}%"),
        Column("Cases", Holds.COUNT): lambda row: count_cell(row["n"]),
    }
    note = f"The cases are taken segment by segment, from the highest training {target.words.response} down."
    if has_gains(tree):
        note += f" Reached is their share of {target.gain_name(name_of, label)}."
        columns[Column("Reached", Holds.SHARE, is_main=True)] = lambda row: share_cell(row["gain_share"])
    columns[response_column(tree, is_main=not has_gains(tree))] = lambda row: response_cell(tree, row["response"])
    if target.has_lift:
        columns[Column("Lift", Holds.LIFT)] = lambda row: lift_cell(row["index"])
    if figures.is_comparison:
        note += " Gain is what the difference adds up to in those cases."
        columns[Column("Gain", Holds.COUNT)] = lambda row: Cell(row["gain"], amount(row["gain"], digits=3))
    return [
        table_of(f"Deciles of the {name} cases", note, columns, gains_by_percentile(tree, totals, 10))
        for name, totals in samples(tree).items()
    ]


def response_column(tree: TreeModel, *, is_main: bool = True) -> Column:
    """Return the column of rates, means or differences. A rate's heading says which class it is of."""
    words = target_of(tree).words
    detail = shortened(response_name(tree), 1, _MOST_DETAIL_EMS) if words.is_share else ""
    return Column(words.response.capitalize(), response_holds(tree), is_main, detail)


def response_cell(tree: TreeModel, response: float) -> Cell:
    return Cell(response, figures_of(tree).scale.text(response))


def response_holds(tree: TreeModel) -> Holds:
    return Holds.SHARE if target_of(tree).words.is_share else Holds.NUMBER


def _rule_cell(tree: TreeModel, node: Node) -> Cell:
    return text_cell(" and ".join(captions.rule(tree, node)), printable(tree.segment_name(node) or ""))


def _main_cell(tree: TreeModel) -> Callable[[Node], Cell]:
    """Show a node's response, with a bar if all are on one side of zero."""
    target, has_bars = target_of(tree), has_gains(tree)
    highest = max(target.response(tree.estimate(leaf)) for leaf in tree.leaves)

    def cell(node: Node) -> Cell:
        response = target.response(node.totals)
        plain = response_cell(tree, response)
        return replace(plain, bar=0.0 if math.isnan(response) else response / highest) if has_bars else plain

    return cell


def _group_columns(tree: TreeModel) -> NodeColumns:
    figures = figures_of(tree)

    def cell(node: Node, group: int) -> Cell:
        comparison = figures.comparison(node.totals)
        response = comparison.responses[group]
        return Cell(response, figures.group_scale.text(response), counted(comparison.cases[group], "case"))

    baseline, other = captions.compared_groups(tree)
    return {
        Column(f"In {baseline}", response_holds(tree)): lambda node: cell(node, 0),
        Column(f"In {other}", response_holds(tree)): lambda node: cell(node, 1),
    }


def _change_columns(tree: TreeModel) -> NodeColumns:
    figures = figures_of(tree)
    whole = figures.target.response(tree.root.totals) if figures.has_clear_change else 1.0
    holds = Holds.SHARE if figures.has_clear_change else response_holds(tree)

    def cell(part: float) -> Cell:
        return Cell(part / whole, figures.part_of_change(part))

    return {
        Column("Part of the change", holds): lambda node: cell(sum(change_parts(tree, node))),
        Column("From mix", holds): lambda node: cell(change_parts(tree, node)[0]),
        Column("From rate", holds): lambda node: cell(change_parts(tree, node)[1]),
    }


def _test(node: Node) -> Totals:
    assert node.test
    return node.test
