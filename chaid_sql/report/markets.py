"""The drivers of each branch of ``by=``, side by side."""

from collections.abc import Callable

from chaid_sql.analysis.branches import is_by_split
from chaid_sql.analysis.drivers import driver_records
from chaid_sql.analysis.gains import Record
from chaid_sql.model.tree import TreeModel
from chaid_sql.report import captions
from chaid_sql.report.figures import percent
from chaid_sql.report.segments import response_cell, response_column
from chaid_sql.report.table import Cell, Column, Holds, Table, count_cell, text_cell
from chaid_sql.targets.registry import target_of

_MOST_DRIVERS = 6


def drivers_by_market(tree: TreeModel) -> dict[int, dict[str, float]]:
    """Return the importance of the predictors that each branch splits on, the highest first, by the branch's node."""
    if not is_by_split(tree, tree.root):
        return {}
    return {record["node"]: _drivers(tree, record) for record in driver_records(tree)}


def market_table(tree: TreeModel) -> Table | None:
    """Return a row a branch and a column for each of the main predictors; None for a tree that has no ``by``."""
    drivers = drivers_by_market(tree)
    if not drivers:
        return None
    target, by = target_of(tree), captions.column_name(tree, tree.settings.by or "")
    columns: dict[Column, Callable[[int], Cell]] = {
        Column("Node", Holds.NODE): lambda node: Cell(node, str(node)),
        Column("Branch", Holds.TEXT): lambda node: text_cell(captions.branch(tree, tree.nodes[node])),
        Column("Cases", Holds.COUNT): lambda node: count_cell(tree.nodes[node].n),
    }
    columns[response_column(tree)] = lambda node: response_cell(tree, target.response(tree.nodes[node].totals))

    def importance(predictors: list[str]) -> Callable[[int], Cell]:
        def cell(node: int) -> Cell:
            share = sum(drivers[node].get(each, 0.0) for each in predictors)
            return Cell(share, percent(share), bar=share) if share else Cell(0.0, "")

        return cell

    used = dict.fromkeys(predictor for shares in drivers.values() for predictor in shares)
    ranked = sorted(used, key=lambda predictor: -sum(shares.get(predictor, 0) for shares in drivers.values()))
    # A list, as two predictors may have one label.
    table_columns = list(columns.items())
    for predictor in ranked[:_MOST_DRIVERS]:
        table_columns.append((Column(captions.column_name(tree, predictor), Holds.SHARE), importance([predictor])))
    if others := ranked[_MOST_DRIVERS:]:
        table_columns.append((Column("All others", Holds.SHARE), importance(others)))
    note = "Each branch has a tree of its own. A predictor's figure is its share of what that tree explains."
    rows = [[cell(node) for _, cell in table_columns] for node in drivers]
    return Table(f"Drivers by {by}", note, [column for column, _ in table_columns], rows)


def _drivers(tree: TreeModel, record: Record) -> dict[str, float]:
    shares = {name: record.get(f"importance_{name}", 0.0) for name in tree.variables}
    return {name: shares[name] for name in sorted(shares, key=lambda name: -shares[name]) if shares[name]}
