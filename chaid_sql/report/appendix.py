"""The tables that back a tree up: its accuracy, its predictors, what was left out, and its settings."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from chaid_sql.analysis.drift import segment_drift
from chaid_sql.analysis.gains import Record
from chaid_sql.analysis.importance import importance, likely_leaks
from chaid_sql.analysis.risk import confusion
from chaid_sql.analysis.wording import kind_text, label, printable
from chaid_sql.model.options import options_of
from chaid_sql.model.settings import Method, Settings
from chaid_sql.model.tree import TreeModel
from chaid_sql.report.captions import column_name
from chaid_sql.report.figures import amount, counted, figure, fit_text, percent
from chaid_sql.report.samples import last_sample, risks, samples
from chaid_sql.report.table import Cell, Column, Holds, Table, count_cell, table_of, text_cell
from chaid_sql.report.typeset import width_of
from chaid_sql.targets.registry import target_of

_FIT_MEANINGS = {
    "auc": "AUC is how often a case with the outcome is ranked above one without: 0.5 is guessing and 1 is perfect.",
    "gini": "Gini is the same on a scale from 0 to 1.",
    "ks": "KS is the widest gap between the shares reached of those with and without it.",
    "r_squared": "R² is the share of the variation that the segments explain.",
    "rmse": "RMSE is the size of a typical error.",
    "qini": "Qini measures how far the Qini curve lies above a random pick.",
}
_MOST_CONFUSION_CLASSES, _MOST_CONFUSION_COLUMNS = 26, 8
# The ems that the columns of figures in a confusion table can take on a printed page.
_CONFUSION_EMS = 44
_CHAID_OPTIONS = ("statistic", "alpha_merge", "alpha_split", "alpha_resplit", "bonferroni")


def quality_table(tree: TreeModel) -> Table:
    """Return a row a sample: its risk beside that of no tree, and the target's figures of fit."""
    target, by_sample = target_of(tree), risks(tree)
    is_share = bool(target.classes) and tree.costs is None
    holds = Holds.SHARE if is_share else Holds.NUMBER

    def loss(value: float | None) -> Cell:
        return Cell(math.nan if value is None else value, figure(value, "{:.2%}") if is_share else amount(value))

    def fit(name: str) -> Callable[[str], Cell]:
        values = {sample: risk.fit.get(name, math.nan) for sample, risk in by_sample.items()}
        return lambda sample: Cell(values[sample], fit_text(name, values[sample]))

    columns: dict[Column, Callable[[str], Cell]] = {
        Column("Sample", Holds.TEXT): text_cell,
        Column("Cases", Holds.COUNT): lambda sample: count_cell(by_sample[sample].n),
        Column("Risk", holds, is_main=True): lambda sample: loss(by_sample[sample].estimate),
        Column("Std. error", holds): lambda sample: loss(by_sample[sample].standard_error),
        Column("With no tree", holds): lambda sample: loss(by_sample[sample].baseline),
    }
    if all(risk.standard_error is None for risk in by_sample.values()):
        del columns[Column("Std. error", holds)]
    columns |= {Column(heading, Holds.NUMBER): fit(name) for name, heading in target.FIT_NAMES.items()}
    notes = [f"Risk is the {target.words.risk}; lower is better."]
    notes += [_FIT_MEANINGS[name] for name in target.FIT_NAMES if name in _FIT_MEANINGS]
    if test := samples(tree).get("test"):
        index = figure(segment_drift(tree, test), "{:.3f}")
        notes.append(f"The segments' shares of the test have a stability index of {index}, where 0 is no change.")
    return table_of("Accuracy", " ".join(notes), columns, by_sample)


def confusion_tables(tree: TreeModel) -> list[Table]:
    """Return cases by actual and predicted class, in as many tables as fit a page's width; none for many classes."""
    names = [label(value, tree.target) for value in target_of(tree).classes]
    if not 0 < len(names) <= _MOST_CONFUSION_CLASSES:
        return []
    sample, totals = last_sample(tree)
    matrix = confusion(tree, totals).tolist()
    note = f"The {'weighted ' if tree.settings.weight else ''}{sample} cases, by actual class and predicted class."
    shown = _cases_pattern(matrix).format
    widest = max(width_of(shown(cases), 1) for row in matrix for cases in row)
    across = min(len(names), _MOST_CONFUSION_COLUMNS, int(_CONFUSION_EMS / (widest + 1)))
    headings = names
    if across * max(width_of(name, 1) for name in names) > _CONFUSION_EMS:
        headings = [chr(ord("A") + code) for code in range(len(names))]
        names = [f"{letter}: {name}" for letter, name in zip(headings, names, strict=True)]
    tables = []
    for first in range(0, len(names), across):
        codes = range(len(names))[first : first + across]
        columns = [Column("Actual", Holds.TEXT), *(Column(f"Predicted {headings[c]}", Holds.COUNT) for c in codes)]
        rows = [
            [text_cell(name), *(Cell(row[code], shown(row[code])) for code in codes)]
            for name, row in zip(names, matrix, strict=True)
        ]
        tables.append(Table("Predictions, continued" if first else "Predictions", note, columns, rows))
    return tables


def importance_table(tree: TreeModel) -> Table:
    """Return a row a predictor, the most important first."""
    rows, leaks = importance(tree), {leak.column for leak in likely_leaks(tree)}
    highest = max((row["importance"] for row in rows), default=0) or 1

    def predictor(row: Record) -> Cell:
        variable = tree.variables[row["predictor"]]
        details = [printable(variable.name)] if variable.label else []
        details.append(kind_text(variable))
        if variable.name in leaks:
            details.append("likely leak")
        return text_cell(column_name(tree, variable.name), " · ".join(details))

    def share(row: Record) -> Cell:
        return Cell(row["importance"], percent(row["importance"]), bar=row["importance"] / highest)

    columns: dict[Column, Callable[[Record], Cell]] = {
        Column("Predictor", Holds.TEXT): predictor,
        Column("Splits", Holds.COUNT): lambda row: count_cell(row["splits"]),
        Column("Importance", Holds.SHARE, is_main=True): share,
    }
    note = f"Each predictor's share of what the tree explains (its fall in {target_of(tree).words.impurity})."
    return table_of("Importance", note, columns, rows)


def left_out_table(tree: TreeModel) -> Table:
    """Return a row for each column that the tree did not consider."""
    rows = [[text_cell(printable(each.column)), text_cell(printable(each.reason))] for each in tree.left_out]
    note = "These columns were not tried as predictors." if rows else "No column was left out."
    return Table("Left out", note, [Column("Column", Holds.TEXT), Column("Why", Holds.TEXT)], rows)


def settings_table(tree: TreeModel) -> Table:
    """List the options that bear on a tree, under the names that ``grow`` takes, each with what it means."""
    values = tree.settings.options() | _size_limits(tree)
    rows = [
        [name, _shown(values[name]), option.help.replace("`", "")]
        for name, option in options_of(Settings).items()
        if values[name] not in (None, (), {}) and name not in _unused_options(tree)
    ]
    if tree.costs:
        rows.append(["costs", _shown(_unusual_costs(tree)), "What a wrong prediction costs, where that is not 1."])
    columns = [Column(heading, Holds.TEXT) for heading in ("Option", "Value", "Meaning")]
    return Table("Settings", "", columns, [list(map(text_cell, row)) for row in rows])


def _cases_pattern(matrix: list[list[float]]) -> str:
    """Show cases whole, and small weights with the decimals that give the largest of them four digits."""
    cells = [cases for row in matrix for cases in row]
    if all(cases == round(cases) for cases in cells):
        return "{:,.0f}"
    return f"{{:,.{max(0, 3 - math.floor(math.log10(max(cells))))}f}}"


def _size_limits(tree: TreeModel) -> dict[str, str]:
    """Word the size limits in whole cases. Each branch of ``by=`` has limits of its own, so those stay as given."""
    if tree.settings.by:
        return {}
    limits = tree.settings.size_limits(tree.root.n)
    return {name: counted(math.ceil(n), "case") for name, n in zip(("min_parent", "min_child"), limits, strict=True)}


def _unused_options(tree: TreeModel) -> set[str]:
    settings = tree.settings
    # Labels show wherever their columns do.
    unused = {"labels", "value_labels", *target_of(tree).unused_options}
    unused |= {name for name in ("min_effect", "complexity") if not getattr(settings, name)}
    if not settings.method.is_chaid:
        unused.update(_CHAID_OPTIONS)
    if settings.method is Method.EXHAUSTIVE:
        unused.add("alpha_merge")
    if settings.method is not Method.C45:
        unused.add("confidence")
    if not (isinstance(settings.holdout, float) or settings.folds or settings.sample):
        unused.add("seed")
    return unused


def _unusual_costs(tree: TreeModel) -> dict[str, float]:
    names = [label(value, tree.target) for value in tree.target.values]
    return {
        f"{names[actual]} taken for {names[predicted]}": cost
        for actual, row in enumerate(tree.costs or ())
        for predicted, cost in enumerate(row)
        if cost != (0 if actual == predicted else 1)
    }


def _shown(value: Any) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{_shown(name)}: {_shown(each)}" for name, each in value.items())
    if isinstance(value, tuple):
        return ", ".join(map(_shown, value))
    return f"{value:.10g}" if isinstance(value, float) else printable(str(value))
