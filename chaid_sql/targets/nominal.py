"""A target of classes that have no order."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np
from sqlglot import Expr

from chaid_sql.model.cells import CASES, Cells, ClassTotals, Totals, totals_of, weights_of
from chaid_sql.model.settings import Method, Statistic
from chaid_sql.model.tree import Focus
from chaid_sql.model.values import Value
from chaid_sql.model.variables import Kind
from chaid_sql.sql.expressions import Type, cast, internal_column
from chaid_sql.targets import class_tables, intervals, significance
from chaid_sql.targets.base import Encoder, Labeller, Namer, Target, Words
from chaid_sql.targets.columns import TARGET, TargetColumns
from chaid_sql.targets.significance import Outcome
from chaid_sql.targets.tails import Floats

_YES, _NO = {"1", "1.0", "true", "yes", "y"}, {"0", "0.0", "false", "no", "n"}


class NominalTarget(Target[ClassTotals]):
    """Classes, tested by chi-square. A slice is a class, and the response is the share of the classes in focus."""

    FIT_NAMES: ClassVar = {"auc": "AUC", "gini": "Gini", "ks": "KS"}

    @property
    def slices(self) -> int:
        return self.variable.size

    def row_values(self, columns: TargetColumns, encode: Encoder) -> dict[str, Expr]:
        # The code for a new class needs a search by value, even among ordered ones.
        variable = replace(self.variable, kind=Kind.NOMINAL) if self.variable.pooled else self.variable
        return columns.weights() | {TARGET: encode(variable)}

    def slice_index(self) -> Expr:
        return cast(internal_column(TARGET), Type.INT)

    def sums(self, centre: Expr) -> list[Expr]:
        return [self.design.weighted_sum()] if self.design.has_weight else []

    def strangers(self, cells: Cells) -> int:
        return round(cells[CASES, len(self.classes) :].sum())

    def totals(self, cells: Cells, centre: float = 0.0) -> ClassTotals:
        totals = totals_of(cells[:, : len(self.classes)])
        assert isinstance(totals, ClassTotals)
        return totals

    def chosen_focus(self, root: ClassTotals) -> Focus:
        """Return the focus that was asked for, else the "yes" of two classes, else the rarest class."""
        if self.focus is not None:
            return self.focus
        words = [str(value).casefold() for value in self.classes]
        if len(words) == 2 and _YES.intersection(words) and _NO.intersection(words):
            return int(words[1] in _YES)
        present = [code for code, count in enumerate(root.counts) if count]
        return min(reversed(present), key=lambda code: root.weights[code])

    def test(self, cells: Cells) -> Outcome:
        is_pearson = self.settings.statistic is Statistic.PEARSON
        return significance.pearson(cells) if is_pearson else significance.likelihood_ratio(cells)

    def effect(self, cells: Cells) -> Floats:
        return significance.effect_size(cells)

    def impurity_decrease(self, cells: Cells, method: Method) -> Floats:
        return class_tables.impurity_decrease(weights_of(cells), method)

    def positions(self, cells: Cells) -> Floats:
        return class_tables.positions(weights_of(cells))

    def resample(self, totals: ClassTotals, generator: np.random.Generator, draws: int) -> Cells:
        expected = np.nan_to_num(totals.shares) * totals.n
        return generator.poisson(expected[:, None], (len(expected), draws)).astype(float)[None]

    @property
    def classes(self) -> tuple[Value, ...]:
        return self.variable.values

    @property
    def focus_codes(self) -> list[int]:
        """The codes of the classes in focus."""
        return list(self.focus) if isinstance(self.focus, tuple) else [self.focus or 0]

    def gain(self, totals: ClassTotals) -> float:
        return sum(totals.weights[code] for code in self.focus_codes)

    def response(self, totals: ClassTotals) -> float:
        return self.gain(totals) / totals.weight if totals.n else math.nan

    def interval(self, totals: ClassTotals) -> tuple[float, float]:
        return intervals.wilson(self.response(totals), self.effective_base(totals))

    def figures(self, totals: ClassTotals) -> dict[str, float]:
        figures: dict[str, float] = {f"n_{value}": n for value, n in zip(self.classes, totals.counts, strict=True)}
        if self.settings.weight:
            figures |= {f"share_{value}": share for value, share in zip(self.classes, totals.shares, strict=True)}
        return figures

    def predicted_class(self, totals: ClassTotals) -> int:
        """Return the code of the class of least expected cost; the first on a tie."""
        shares = np.array(totals.shares)
        losses = 1 - shares if self.costs is None else shares @ np.array(self.costs)
        return int((losses <= losses.min() * (1 + 1e-11)).argmax())

    def prediction(self, totals: ClassTotals) -> Value:
        return self.classes[self.predicted_class(totals)]

    def probabilities(self, totals: ClassTotals) -> tuple[float, ...]:
        return totals.shares

    def class_weights(self, totals: ClassTotals) -> tuple[float, ...]:
        return totals.weights

    def impurity(self, totals: ClassTotals) -> float:
        return totals.weight * (1 - sum(share**2 for share in totals.shares)) if totals.n else 0.0

    def loss_sums(self, trained: ClassTotals, actual: ClassTotals) -> tuple[float, float]:
        predicted = self.predicted_class(trained)
        if self.costs is None:
            costs = np.arange(len(self.classes)) != predicted
        else:
            costs = np.array([row[predicted] for row in self.costs])
        return float(np.dot(actual.weights, costs)), float(np.dot(actual.weights, costs * costs))

    def fit(self, leaves: Sequence[tuple[ClassTotals, ClassTotals]]) -> dict[str, float]:
        """Return the ROC figures of the classes in focus, if there are several, or else the mean over all classes."""
        scores = np.array([trained.shares for trained, _ in leaves])
        weights = np.array([actual.weights for _, actual in leaves])
        sizes = weights.sum(axis=1)
        if len(codes := self.focus_codes) > 1:
            scores, weights = scores[:, codes].sum(axis=1, keepdims=True), weights[:, codes].sum(axis=1, keepdims=True)
        area, distance = class_tables.roc_figures(scores, weights, sizes)
        return {"auc": area, "gini": 2 * area - 1, "ks": distance}

    def is_sound(self, totals: Totals) -> bool:
        return isinstance(totals, ClassTotals) and len(totals.counts) == len(self.classes) and totals.is_sound

    @property
    def words(self) -> Words:
        risk = "mean cost" if self.costs else "share misclassified"
        return Words("rate", "predicted class", risk, "Cramér's V", "Gini", is_share=True)

    def response_name(self, name: Namer, label: Labeller) -> str:
        labels = [label(self.classes[code], self.variable) for code in self.focus_codes]
        if len(labels) == 1:
            return f"{name(self.variable)} = {labels[0]}"
        return f"{name(self.variable)} in {{{', '.join(labels)}}}"

    def gain_name(self, name: Namer, label: Labeller) -> str:
        return f"the cases with {self.response_name(name, label)}"

    @property
    def description(self) -> str:
        count = len(self.classes)
        return f"{self.variable.kind}, {count} {'class' if count == 1 else 'classes'}"
