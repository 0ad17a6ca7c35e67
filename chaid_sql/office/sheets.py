"""The tables of a workbook, by sheet: the report's own, and those that only a spreadsheet has room for."""

import math
from collections.abc import Callable
from dataclasses import replace

from chaid_sql.analysis.gains import Record, gains_by_node
from chaid_sql.analysis.records import ranked_candidates
from chaid_sql.analysis.wording import label, printable
from chaid_sql.export.statements import where_writer
from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.report import appendix, captions, details
from chaid_sql.report.charts import has_gains
from chaid_sql.report.markets import market_table
from chaid_sql.report.samples import samples
from chaid_sql.report.segments import decile_tables, figure_columns, response_cell, response_holds, segment_table
from chaid_sql.report.table import Cell, Column, Holds, Table, count_cell, lift_cell, share_cell, table_of, text_cell
from chaid_sql.targets.registry import target_of


def sheets(tree: TreeModel, dialect: str) -> dict[str, Table]:
    """Return the tables that have rows. A sheet's name never holds a user's text, as Excel allows little there."""
    tables = {"Segments": _segments(tree, dialect), "Drivers": market_table(tree), "Nodes": _nodes(tree)}
    for sample, deciles in zip(samples(tree), decile_tables(tree), strict=True):
        suffix = "" if sample == "training" else f" ({sample})"
        tables[f"Gains{suffix}"] = _gains(tree, sample)
        tables[f"Deciles{suffix}"] = deciles
    tables["Accuracy"] = appendix.quality_table(tree)
    tables["Predictions"] = _side_by_side(appendix.confusion_tables(tree))
    tables["Importance"] = appendix.importance_table(tree)
    tables["Predictors tried"] = _candidates(tree)
    tables["Left out"] = appendix.left_out_table(tree)
    tables["Settings"] = appendix.settings_table(tree)
    return {name: table for name, table in tables.items() if table and table.rows}


def _segments(tree: TreeModel, dialect: str) -> Table:
    table, where = segment_table(tree), where_writer(tree, dialect)
    rows = [[*row, text_cell(where(tree.nodes[int(row[0].value)]))] for row in table.rows]
    return replace(table, columns=[*table.columns, Column(f"SQL condition ({dialect})", Holds.CODE)], rows=rows)


def _nodes(tree: TreeModel) -> Table:
    target = target_of(tree)
    columns: dict[Column, Callable[[Node], Cell]] = {
        Column("Node", Holds.NODE): lambda node: _node_cell(node.id),
        Column("Parent", Holds.NODE): lambda node: _node_cell(node.parent),
        Column("Depth", Holds.COUNT): lambda node: count_cell(node.depth),
        Column("Branch", Holds.RULE): lambda node: text_cell(captions.branch(tree, node), printable(node.name or "")),
        **figure_columns(tree),
        Column("Split", Holds.TEXT): lambda node: text_cell(details.outcome(tree, node)),
        Column("Test", Holds.TEXT): lambda node: text_cell(_evidence(tree, node)),
    }
    table = table_of("Nodes", "Every node, level by level from the root.", columns, tree.nodes)
    if not target.classes:
        return table
    names = [label(value, tree.target) for value in target.classes]
    share = "Weighted share" if tree.settings.weight else "Share"
    by_class = [Column(f"{share}: {name}", Holds.SHARE) for name in names]
    by_class += [Column(f"Cases: {name}", Holds.COUNT) for name in names]
    rows = [
        [*row, *map(share_cell, target.probabilities(node.totals)), *map(count_cell, node.totals.counts)]
        for node, row in zip(tree.nodes, table.rows, strict=True)
    ]
    return replace(table, columns=table.columns + by_class, rows=rows)


def _gains(tree: TreeModel, sample: str) -> Table:
    target = target_of(tree)
    measure = target.words.response
    columns: dict[Column, Callable[[Record], Cell]] = {Column("Node", Holds.NODE): lambda row: _node_cell(row["node"])}

    def add_own_and_cumulative(heading: str, holds: Holds, key: str, cell: Callable[[float], Cell]) -> None:
        columns[Column(heading.capitalize(), holds)] = lambda row: cell(row[key])
        columns[Column(f"Cumulative {heading}", holds)] = lambda row: cell(row[f"cumulative_{key}"])

    add_own_and_cumulative("cases", Holds.COUNT, "n", count_cell)
    add_own_and_cumulative("share of cases", Holds.SHARE, "share", share_cell)
    if has_gains(tree):
        add_own_and_cumulative("share reached", Holds.SHARE, "gain_share", share_cell)
    add_own_and_cumulative(measure, response_holds(tree), "response", lambda value: response_cell(tree, value))
    if target.has_lift:
        add_own_and_cumulative("lift", Holds.LIFT, "index", lift_cell)
    note = f"The {sample} cases, taken segment by segment from the highest training {measure} down."
    return table_of("Gains", note, columns, gains_by_node(tree, samples(tree)[sample]))


def _candidates(tree: TreeModel) -> Table:
    rows = []
    for node in tree.nodes:
        for candidate in ranked_candidates(node.candidates):
            name = captions.column_name(tree, candidate.column)
            test = captions.evidence(tree, candidate) if candidate.groups > 1 else "no split"
            texts = test, "yes" if candidate is node.winner else "", ", ".join(captions.flags(candidate))
            rows.append([_node_cell(node.id), text_cell(name), count_cell(candidate.groups), *map(text_cell, texts)])
    holds = {
        "Node": Holds.NODE,
        "Predictor": Holds.TEXT,
        "Groups": Holds.COUNT,
        "Test": Holds.TEXT,
        "Chosen": Holds.TEXT,
        "Doubts": Holds.TEXT,
    }
    note = "Each predictor's best grouping at each node, the strongest first."
    return Table("Predictors tried", note, [Column(*each) for each in holds.items()], rows)


def _side_by_side(parts: list[Table]) -> Table | None:
    """Join the parts of a table that was divided to fit a page."""
    if not parts:
        return None
    whole = parts[0]
    for part in parts[1:]:
        rows = [left + right[1:] for left, right in zip(whole.rows, part.rows, strict=True)]
        whole = replace(whole, columns=whole.columns + part.columns[1:], rows=rows)
    return whole


def _node_cell(node_id: int | None) -> Cell:
    return Cell(math.nan, "") if node_id is None else Cell(node_id, str(node_id))


def _evidence(tree: TreeModel, node: Node) -> str:
    return ", ".join(captions.split_evidence(tree, node)) if node.split else ""
