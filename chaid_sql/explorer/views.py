"""What the page shows, as HTML. Only totals and the names of categories go into it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader

from chaid_sql.analysis.groups import PredictorGroups, with_own_split
from chaid_sql.explorer import categories
from chaid_sql.explorer.bars import Axis
from chaid_sql.explorer.editor import NO_DATA, Editor
from chaid_sql.explorer.exports import EXPORTS
from chaid_sql.explorer.history import History
from chaid_sql.model.tree import Focus, Node, TreeModel
from chaid_sql.model.variables import Kind
from chaid_sql.report import details, notes, picture, summary, viewer
from chaid_sql.report.appendix import quality_table
from chaid_sql.report.charts import charts
from chaid_sql.report.figures import counted, figures_of
from chaid_sql.report.picker import focus_choices, focus_name
from chaid_sql.report.rendering import environment
from chaid_sql.report.segments import figure_columns
from chaid_sql.report.table import Table
from chaid_sql.targets.registry import target_of


def page(editor: Editor) -> str:
    """Return the frame of the page, which its script then fills."""
    tree = editor.history.first.model
    choices = focus_choices(tree)
    return _render(
        "page.html",
        tree,
        classes={_codes(focus): focus_name(tree, focus) for focus in choices} if len(choices) > 1 else {},
        exports=EXPORTS,
        file_name=editor.path and editor.path.name,
        stem=editor.path.stem if editor.path else "tree",
        frame=viewer.frame(),
    )


def state(editor: Editor) -> dict[str, Any]:
    """Return all that changes with an edit, apart from the panel."""
    history = editor.history
    tree = history.tree.model
    return {
        "version": history.version,
        "drawing": viewer.drawing(tree),
        "legend": _render("sections/legend.html", tree, picture=picture),
        "figures": _figures(history),
        "focus": _codes(tree.focus),
        "python": editor.script.text(history.edits),
        "undo": history.done[-1].edit.summary if history.done else None,
        "redo": history.undone[-1].edit.summary if history.undone else None,
        "status": _status(editor, history),
        "touched_node": history.touched_node,
    }


def node_panel(editor: Editor, version: int, node_id: int) -> str:
    """Return a node's rule, its figures and the edits that need no ranking."""
    tree = editor.tree_at(version)
    node = tree.node(node_id)
    facts = [(column.heading, cell(node).text) for column, cell in figure_columns(tree).items()]
    about = details.about(tree, node)
    return _render("node.html", tree, version=version, node=node, about=about, facts=facts, has_data=bool(editor.data))


def predictors_panel(editor: Editor, version: int, node_id: int) -> str:
    """Return the ranked predictors of a node, with the editor of its split. This may take a query."""
    tree = editor.tree_at(version)
    node = tree.node(node_id)
    counted_groups = editor.groups(tree, node)
    ranked = with_own_split(tree, node, counted_groups)
    return _render(
        "predictors.html",
        tree,
        version=version,
        node=node,
        ranked=ranked,
        positions={name: position for position, name in enumerate(tree.variables)},
        axis=Axis(tree, node, (totals for groups in ranked for totals in groups.totals)),
        split_editor=_split_editor(tree, node, counted_groups),
        no_data="" if editor.data else NO_DATA,
    )


def _split_editor(tree: TreeModel, node: Node, ranked: Sequence[PredictorGroups]) -> str:
    found = next((each for each in ranked if node.split and each.variable.name == node.split.column), None)
    if not (node.split and found and found.by_code):
        return ""
    return _render(
        "breaks.html" if found.variable.kind is Kind.CONTINUOUS else "groups.html",
        tree,
        node=node,
        children=[tree.nodes[child] for child in node.children],
        found=found,
        axis=Axis(tree, node, found.by_code),
        categories=categories,
    )


def _figures(history: History) -> str:
    tree = history.tree.model
    before = history.before.model if history.before else None
    return _render(
        "figures.html",
        tree,
        plot=charts(tree)[0],
        quality=_quality(tree, before),
        verdict=summary.verdict(tree),
        leaks=notes.leak_notes(tree),
        notes=[*notes.doubts(tree), *notes.tree_notes(tree)],
    )


def _quality(tree: TreeModel, before: TreeModel | None) -> Table:
    """Return the report's table of accuracy, narrowed, with each figure that the last edit changed as a detail."""
    table = quality_table(tree)
    earlier = {row[0].text: row for row in quality_table(before).rows} if before else {}
    fits = target_of(tree).FIT_NAMES.values()
    kept = [0, *(at for at, column in enumerate(table.columns) if column.heading in fits)]
    kept += [at for at, column in enumerate(table.columns) if column.is_main]
    rows = []
    for row in table.rows:
        was = earlier.get(row[0].text, row)
        rows.append([replace(row[at], detail="" if was[at].text == row[at].text else was[at].text) for at in kept])
    return replace(table, columns=[table.columns[at] for at in kept], rows=rows)


def _status(editor: Editor, history: History) -> str:
    if editor.path and editor.saved is history.tree:
        return f"Saved to {editor.path.name}"
    if not history.done:
        return ""
    edits = counted(len(history.done), "edit")
    return f"{edits}, not saved" if editor.path else edits


def _codes(focus: Focus) -> str:
    return ",".join(map(str, focus)) if isinstance(focus, tuple) else str(focus)


def _render(template: str, tree: TreeModel, **values: Any) -> str:
    return _environment().get_template(template).render(values, tree=tree, figures=figures_of(tree), counted=counted)


@cache
def _environment() -> Environment:
    report = environment()
    assert report.loader
    return report.overlay(loader=ChoiceLoader([PackageLoader("chaid_sql.explorer"), report.loader]))
