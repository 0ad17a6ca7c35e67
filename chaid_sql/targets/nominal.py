"""A target of classes that have no order."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np
from sqlglot import Expr

from chaid_sql.model.cells import CASES, Cells, ClassTotals, Totals
from chaid_sql.model.settings import Method, Statistic
from chaid_sql.model.tree import Focus
from chaid_sql.model.values import Value
from chaid_sql.model.variables import Kind
from chaid_sql.sql.expressions import Type, cast, internal_column, plus, times
from chaid_sql.targets import class_tables, intervals, rao_scott, significance
from chaid_sql.targets.base import Encoder, Labeller, Namer, Shortcut, Target, Words
from chaid_sql.targets.columns import TARGET, TargetColumns
from chaid_sql.targets.estimates import RatioSums
from chaid_sql.targets.expected import ratio
from chaid_sql.targets.pairs import PairBounds, PearsonBounds
from chaid_sql.targets.rounding import steady
from chaid_sql.targets.significance import Outcome
from chaid_sql.targets.tails import Floats

_YES, _NO = {"1", "1.0", "true", "yes", "y"}, {"0", "0.0", "false", "no", "n"}
# Where one class holds this share of the cases, the others are rare.
_COMMON_SHARE = 0.8


class NominalTarget(Target[ClassTotals]):
    """Classes, tested by chi-square. The response is the share of the classes in focus.

    A slice is a class within a slot of the design. With case weights, the measures after the cases are the weights and
    their squares.
    """

    FIT_NAMES: ClassVar = {"auc": "AUC", "gini": "Gini", "ks": "KS"}

    @property
    def slices(self) -> int:
        return self.design.slots * self.variable.size

    def row_values(self, columns: TargetColumns, encode: Encoder) -> dict[str, Expr]:
        # The code for a new class needs a search by value, even among ordered ones.
        variable = replace(self.variable, kind=Kind.NOMINAL) if self.variable.pooled else self.variable
        return self.design.row_values(columns) | {TARGET: encode(variable)}

    def slice_index(self) -> Expr:
        code = cast(internal_column(TARGET), Type.INT)
        return plus(times(self.design.slot_index(), self.variable.size), code) if self.design.units else code

    def sums(self, centre: Expr) -> list[Expr]:
        return [self.design.weighted_sum(), self.design.twice_weighted_sum()] if self.design.has_weight else []

    def strangers(self, cells: Cells) -> int:
        return int(self.class_cases(cells)[len(self.classes) :].sum())

    def totals(self, cells: Cells, centre: float = 0.0) -> ClassTotals:
        if not (self.design.has_weight or self.design.units):
            return self.totals_by_group(cells[:, :, None])[0]
        cases, weights, squares = (each[:, : len(self.classes)] for each in self._by_slot(cells))
        counts = tuple(map(round, cases.sum(axis=0).tolist()))
        totals = ClassTotals(counts, tuple(map(float, counts)))
        if self.design.has_weight:
            summed, squared = (tuple(map(steady, each.sum(axis=0).tolist())) for each in (weights, squares))
            totals = ClassTotals(counts, summed, squared)
        if self.design.units and totals.n:
            covariance = class_tables.share_covariance(weights, squares, self.design)
            totals = replace(totals, covariance=covariance, df=round(float(self.design.df(cases.sum(axis=1)))))
        return totals

    def totals_by_group(self, cells: Cells, centre: float = 0.0) -> tuple[ClassTotals, ...]:
        if self.design.has_weight or self.design.units:
            return super().totals_by_group(cells, centre)
        counts = cells[CASES, : len(self.classes)].T
        return tuple(map(ClassTotals, map(tuple, counts.astype(np.int64).tolist()), map(tuple, counts.tolist())))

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
        statistic = significance.pearson if is_pearson else significance.likelihood_ratio
        if self.design.is_complex:
            return rao_scott.compare_classes(*self._by_slot(cells), self.design, statistic)
        return statistic(cells)

    def likeness(self, pairs: Cells) -> Floats:
        return significance.pearson_of_pairs(pairs[CASES]).log_p if self._is_plain_pearson else super().likeness(pairs)

    def effect(self, cells: Cells) -> Floats:
        return significance.cramers_v(self._weights(cells))

    def impurity_decrease(self, cells: Cells, method: Method) -> Floats:
        return class_tables.impurity_decrease(self._weights(cells), method)

    def positions(self, cells: Cells) -> Floats:
        return class_tables.positions(self._weights(cells))

    def ratio_sums(self, cells: Cells) -> RatioSums:
        is_in_focus = np.isin(range(self.variable.size), self.focus_codes)
        sums = self.score_sums(cells, is_in_focus.astype(float))
        events = self.class_cases(cells)[is_in_focus].sum(axis=0)
        return sums._replace(support=np.minimum(events, sums.support - events))

    def score_sums(self, cells: Cells, scores: Floats) -> RatioSums:
        """Return the sums that give the mean of a score, which each class has its own of."""
        cases, weights, squares = self._by_slot(cells)

        def summed(measure: Floats, power: int) -> Floats:
            by_slot: Floats = np.einsum("sc...,c->s...", measure, scores**power)
            return by_slot

        xx, xy, yy = (summed(squares, power) for power in range(3))
        return RatioSums(summed(cases, 0), summed(weights, 0), summed(weights, 1), xx, xy, yy, cases.sum(axis=(0, 1)))

    @property
    def shortcut(self) -> Shortcut | None:
        if self.design.is_complex:
            return Shortcut.LINE if self.variable.size == 2 else None
        if self.design.has_weight:
            return None
        if self.variable.size == 2:
            return Shortcut.EXACT_LINE
        return Shortcut.BOUNDS if self._is_plain_pearson else None

    def line(self, cells: Cells) -> Floats:
        weights = self._weights(cells)
        return ratio(np.arange(len(weights)) @ weights, weights.sum(axis=0))

    def pair_bounds(self, cells: Cells) -> PairBounds:
        return PearsonBounds(cells)

    @property
    def merges_twins(self) -> bool:
        return not (self.design.has_weight or self.design.is_complex)

    def common_class(self, root: ClassTotals) -> int | None:
        most = max(root.counts)
        return root.counts.index(most) if most >= _COMMON_SHARE * root.n else None

    def class_cases(self, cells: Cells) -> Floats:
        cases: Floats = self._by_slot(cells)[0].sum(axis=0)
        return cases

    def resample(self, totals: ClassTotals, generator: np.random.Generator, draws: int) -> Cells:
        expected = np.nan_to_num(np.array(totals.shares) * self._equivalent_cases(totals))
        return generator.poisson(expected[:, None], (len(expected), draws)).astype(float)[None]

    @property
    def classes(self) -> tuple[Value, ...]:
        return self.variable.values

    @property
    def focus_codes(self) -> list[int]:
        """The codes of the classes in focus."""
        return (
            list(self.focus)
            if isinstance(self.focus, tuple)
            else [self.default_code if self.focus is None else self.focus]
        )

    @property
    def default_code(self) -> int:
        """The class in focus while a tree grows, if none was named. Of two classes, either gives the same tests."""
        return len(self.classes) - 1

    def gain(self, totals: ClassTotals) -> float:
        return sum(totals.weights[code] for code in self.focus_codes)

    def response(self, totals: ClassTotals) -> float:
        return self.gain(totals) / totals.weight if totals.n else math.nan

    def interval(self, totals: ClassTotals) -> tuple[float, float]:
        return intervals.wilson(self.response(totals), self._equivalent_cases(totals), totals.df)

    def weight_squares(self, totals: ClassTotals) -> float | None:
        return sum(totals.weight_squares)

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

    def squared_error(self, totals: ClassTotals, response: float) -> float:
        return self.gain(totals) * (1 - 2 * response) + totals.weight * response**2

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
        return Words("rate", "predicted class", risk, "Cramér's V", "Gini index", is_share=True)

    def response_name(self, name: Namer, label: Labeller) -> str:
        labels = [label(self.classes[code], self.variable) for code in self.focus_codes]
        return f"{name(self.variable)} = {' or '.join(labels)}"

    def gain_name(self, name: Namer, label: Labeller) -> str:
        return f"the cases with {self.response_name(name, label)}"

    @property
    def description(self) -> str:
        count = len(self.classes)
        return f"{self.variable.kind}, {count} {'class' if count == 1 else 'classes'}"

    @property
    def unused_options(self) -> tuple[str, ...]:
        return ()

    @property
    def _is_plain_pearson(self) -> bool:
        """Whether the test is Pearson's, on nothing but counts."""
        return self.merges_twins and self.settings.statistic is Statistic.PEARSON

    def _by_slot(self, cells: Cells) -> tuple[Floats, Floats, Floats]:
        """Return the cases, the weights and the squared weights, each of shape ``(slot, class, ...)``."""
        by_slot = cells.reshape(len(cells), self.design.slots, self.variable.size, *cells.shape[2:])
        cases, weights, squares = by_slot if self.design.has_weight else [by_slot[CASES]] * 3
        return cases, weights, squares

    def _weights(self, cells: Cells) -> Floats:
        weights: Floats = self._by_slot(cells)[1].sum(axis=0)
        return weights

    def _equivalent_cases(self, totals: ClassTotals) -> float:
        """Return the size of a plain sample whose rate would have the variance of this one."""
        share, codes = self.response(totals), self.focus_codes
        variance = 0.0
        if totals.covariance:
            variance = sum(totals.covariance[one][other] for one in codes for other in codes)
        elif totals.weight_squares and totals.n:
            inside = sum(totals.weight_squares[code] for code in codes)
            variance = (inside * (1 - 2 * share) + sum(totals.weight_squares) * share**2) / totals.weight**2
        return share * (1 - share) / variance if variance > 0 and 0 < share < 1 else self.effective_base(totals)
