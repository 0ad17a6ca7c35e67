"""The report: one HTML file that needs nothing else."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from chaid_sql.analysis import risk, wording
from chaid_sql.analysis.gains import Record, gains_by_percentile, ranked_leaves
from chaid_sql.analysis.importance import importance, likely_leaks
from chaid_sql.analysis.records import response_column, risk_records
from chaid_sql.analysis.risk import ByNode
from chaid_sql.model.settings import Method
from chaid_sql.model.tree import TreeModel
from chaid_sql.report import charts, notes, picture, viewer
from chaid_sql.report.details import details
from chaid_sql.report.parts import cut
from chaid_sql.report.rendering import render

# The summary says what this percentage of the cases holds.
_TOP_PERCENT = 20
_MOST_CONFUSION_CLASSES = 8
# The room for a part of the tree that both A4 and Letter have, in the pixels of a card.
_PRINTED_PART = (710, 860)
_CHAID_SETTINGS = ("statistic", "alpha_merge", "alpha_split", "alpha_resplit", "bonferroni")


def html(tree: TreeModel, *, title: str | None = None, test: ByNode | None = None, dialect: str = "duckdb") -> str:
    """``test`` holds each node's totals on other cases, and takes the place of any holdout's."""
    if test:
        nodes = (dataclasses.replace(node, test=totals) for node, totals in zip(tree.nodes, test, strict=True))
        tree = dataclasses.replace(tree, nodes=tuple(nodes))
    samples = {"training": risk.training_totals(tree)}
    if held_out := risk.holdout_totals(tree):
        samples["test"] = held_out
    sample, totals = list(samples.items())[-1]
    is_small = not tree.is_regression and len(tree.target.values) <= _MOST_CONFUSION_CLASSES
    return render(
        "report.html",
        tree=tree,
        title=title and str(title),
        dialect=dialect,
        measure=response_column(tree),
        sample=sample,
        viewer=viewer,
        parts=cut(tree, *_PRINTED_PART),
        details=details(tree, dialect),
        segments=ranked_leaves(tree),
        top=gains_by_percentile(tree, totals, _TOP_PERCENT)[0] if charts.has_gains(tree) else None,
        plots=charts.charts(tree, samples),
        importance=importance(tree),
        leaks=[leak.column for leak in likely_leaks(tree)],
        risks=_risks(tree, samples),
        stability=held_out and risk.stability_index(tree, held_out),
        confusion=risk.confusion(tree, totals).tolist() if is_small else None,
        settings=_settings(tree),
        charts=charts,
        notes=notes,
        picture=picture,
        wording=wording,
    )


def _risks(tree: TreeModel, samples: dict[str, ByNode]) -> list[Record]:
    """Give each sample's risk, beside that of predicting the same for every case."""
    stump = dataclasses.replace(tree, nodes=(dataclasses.replace(tree.root, split=None, children=()),))
    rows = []
    for row in risk_records(tree):
        name = "test" if row["sample"] == "holdout" else row["sample"]
        row |= {"sample": name, "without": float("nan"), "fit": float("nan")}
        if name in samples:
            row["without"] = risk.risk(stump, samples[name]).estimate
        if tree.is_regression:
            row["fit"] = row["risk"] ** 0.5
        elif name in samples:
            row["fit"] = risk.area_under_curve(tree, samples[name])
        rows.append(row)
    return rows


def _settings(tree: TreeModel) -> dict[str, str]:
    """List, under the names that ``grow`` takes, the options that bear on this tree."""
    settings = tree.settings
    values: dict[str, Any] = dataclasses.asdict(settings)
    values["min_parent"], values["min_child"] = settings.size_limits(tree.root.n)
    if tree.costs:
        classes = tree.target.values
        values["costs"] = {
            f"{actual} taken for {predicted}": cost
            for actual, row in zip(classes, tree.costs, strict=True)
            for predicted, cost in zip(classes, row, strict=True)
            if cost != (actual != predicted)
        }
    unused = [
        *_CHAID_SETTINGS * (not settings.method.is_chaid),
        *["confidence"] * (settings.method is not Method.C45),
        *["seed"] * (not settings.holdout and not settings.folds),
        *(name for name in ("min_effect", "complexity") if not values[name]),
    ]
    return {name: _shown(value) for name, value in values.items() if name not in unused and value not in (None, (), {})}


def _shown(value: object) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{_shown(name)}: {_shown(each)}" for name, each in value.items())
    if isinstance(value, tuple):
        return ", ".join(map(_shown, value))
    return f"{value:.10g}" if isinstance(value, float) else wording.printable(str(value))
