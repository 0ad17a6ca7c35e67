"""A target that is the difference between two groups: a test and its control, or two periods."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from sqlglot import Expr

from chaid_sql.model.cells import Cells, ComparedTotals, Totals
from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import Method
from chaid_sql.model.tree import Focus
from chaid_sql.model.variables import Kind
from chaid_sql.sql.expressions import Type, cast, internal_column, plus, times
from chaid_sql.targets import differences, intervals
from chaid_sql.targets.base import AnyTarget, Comparison, Encoder, Labeller, Namer, Target, Words
from chaid_sql.targets.columns import TargetColumns
from chaid_sql.targets.estimates import Estimates, RatioSums, between_groups, estimate, estimate_for_test
from chaid_sql.targets.expected import ratio
from chaid_sql.targets.rounding import steady
from chaid_sql.targets.significance import Outcome
from chaid_sql.targets.tails import Floats

_GROUP = "chaid_group"


class ComparisonTarget(Target[ComparedTotals]):
    """The difference in an outcome, which is any other target. The baseline's slices come first, then the other's."""

    FIT_NAMES: ClassVar = {"qini": "Qini"}

    @cached_property
    def outcome(self) -> AnyTarget:
        """The target whose response is compared."""
        assert self.inner
        training = tuple(each.baseline for each in self.training[:1])
        return self.inner(self.variable, self.settings, self.design, self.focus, training=training)

    def check(self) -> None:
        super().check()
        self.outcome.check()
        if self.compared and len(self.compared.values) < 2:
            raise InputError(
                f"compare needs a column of two groups, and every case has {self.compared.values[0]} in "
                f"{self.compared.name!r}."
            )
        if self.variable.kind is Kind.NOMINAL and len(self.variable.values) > 2 and self.focus is None:
            raise InputError(
                f"The target {self.variable.name!r} has {len(self.variable.values)} classes. Name the one whose rate "
                "is to be compared with focus=."
            )

    def check_refocusing(self) -> None:
        raise InputError("A comparison's splits depend on its focus. Grow another tree with that focus=.")

    @property
    def slices(self) -> int:
        return 2 * self.outcome.slices

    @property
    def is_centred(self) -> bool:
        return self.outcome.is_centred

    def row_values(self, columns: TargetColumns, encode: Encoder) -> dict[str, Expr]:
        assert self.compared
        return self.outcome.row_values(columns, encode) | {_GROUP: encode(self.compared)}

    def slice_index(self) -> Expr:
        return plus(times(cast(internal_column(_GROUP), Type.INT), self.outcome.slices), self.outcome.slice_index())

    def sums(self, centre: Expr) -> list[Expr]:
        return self.outcome.sums(centre)

    def cells(self, fetched: Floats) -> Cells:
        return self.outcome.cells(fetched)

    def strangers(self, cells: Cells) -> int:
        return sum(map(self.outcome.strangers, self._halves(cells)))

    def totals(self, cells: Cells, centre: float = 0.0) -> ComparedTotals:
        baseline, other = (self.outcome.totals(half, centre) for half in self._halves(cells))
        if not self.design.units:
            return ComparedTotals(baseline, other)
        estimates = (estimate(self.outcome.ratio_sums(half), self.design) for half in self._halves(cells))
        return ComparedTotals(baseline, other, steady(differences.correlation(*estimates), 1.0, digits=8))

    def recentred(self, cells: Cells, centres: Sequence[float], centre: float) -> Cells:
        return self.outcome.recentred(cells, centres, centre)

    def centre(self, totals: ComparedTotals) -> float:
        return self.outcome.centre(self._larger(totals))

    def is_blurred(self, totals: ComparedTotals, centre: float) -> bool:
        return self.outcome.is_blurred(self._larger(totals), centre)

    def chosen_focus(self, root: ComparedTotals) -> Focus:
        return self.outcome.chosen_focus(self._larger(root))

    def test(self, cells: Cells) -> Outcome:
        return differences.heterogeneity(self._differences(cells), self.design)

    def likeness(self, pairs: Cells) -> Floats:
        """Judge a category that lacks one of the two groups by the group that it has."""
        baseline, other = self._estimates(pairs)
        found = differences.difference(baseline, other)
        log_p = differences.heterogeneity(found, self.design).log_p
        if (is_whole := (found.bases > 0).all(axis=0)).all():
            return log_p
        apart = np.minimum(*(differences.heterogeneity(each, self.design).log_p for each in (baseline, other)))
        return np.where(is_whole, log_p, apart)

    def effect(self, cells: Cells) -> Floats:
        return differences.effect(self._differences(cells))

    def impurity_decrease(self, cells: Cells, method: Method) -> Floats:
        found = self._differences(cells)
        return ratio(between_groups(found.values, found.bases), found.bases.sum(axis=0))

    def positions(self, cells: Cells) -> Floats:
        return self._differences(cells).values

    def ratio_sums(self, cells: Cells) -> RatioSums:
        baseline, other = self._halves(cells)
        return self.outcome.ratio_sums(baseline + other)

    def tallies(self, cells: Cells) -> Floats:
        return np.concatenate([self.outcome.tallies(half) for half in self._halves(cells)])

    def size(self, totals: ComparedTotals) -> int:
        return min(totals.baseline.n, totals.other.n)

    def resample(self, totals: ComparedTotals, generator: np.random.Generator, draws: int) -> Cells:
        return np.hstack([self.outcome.resample(each, generator, draws) for each in (totals.baseline, totals.other)])

    def response(self, totals: ComparedTotals) -> float:
        before, after = self._responses(totals)
        return steady(after - before, max(abs(before), abs(after)), digits=14)

    def interval(self, totals: ComparedTotals) -> tuple[float, float]:
        own = self.outcome.interval(totals.baseline), self.outcome.interval(totals.other)
        return intervals.of_difference(self._responses(totals), own, totals.correlation)

    @property
    def has_lift(self) -> bool:
        return False

    def weight_squares(self, totals: ComparedTotals) -> float | None:
        return sum(self.outcome.weight_squares(each) or 0 for each in (totals.baseline, totals.other))

    def comparison(self, totals: ComparedTotals) -> Comparison:
        """Divide a node's part of the overall difference as Kitagawa did.

        The rate effect is the node's own difference times its mean share. The mix effect is the change in its share
        times how far its mean response lies from the overall one.
        """
        before, after = responses = self._responses(totals)
        base, whole = self.outcome.base, self.overall
        share_before = base(totals.baseline) / (base(whole.baseline) or math.inf)
        share_after = base(totals.other) / (base(whole.other) or math.inf)
        level = sum(self._responses(whole)) / 2
        part = share_after * _or_zero(after - level) - share_before * _or_zero(before - level)
        rate = (share_before + share_after) / 2 * _or_zero(after - before)
        return Comparison(responses, (totals.baseline.n, totals.other.n), part - rate, rate)

    def figures(self, totals: ComparedTotals) -> dict[str, float]:
        found, name = self.comparison(totals), self.outcome.words.response
        overall = self.response(self.overall)
        return {
            "baseline_n": totals.baseline.n,
            f"baseline_{name}": found.responses[0],
            "compared_n": totals.other.n,
            f"compared_{name}": found.responses[1],
            "contribution": found.mix + found.rate,
            "mix_effect": found.mix,
            "rate_effect": found.rate,
            "change_share": (found.mix + found.rate) / overall if overall else math.nan,
        }

    def base(self, totals: ComparedTotals) -> float:
        return self.outcome.base(totals.other)

    def impurity(self, totals: ComparedTotals) -> float:
        return -totals.weight * _or_zero(self.response(totals) - self.response(self.overall)) ** 2

    def loss_sums(self, trained: ComparedTotals, actual: ComparedTotals) -> tuple[float, float]:
        """Return the squared error of the transformed outcome, whose expectation is the difference.

        No case shows its own difference, so most of this error is noise that no tree can remove.
        """
        level = sum(self._responses(self.overall)) / 2
        bases = [self.outcome.base(each) for each in (self.overall.baseline, self.overall.other)]
        noise = 0.0
        for group, base in zip((actual.baseline, actual.other), bases, strict=True):
            scale = self.overall.weight / (base or math.inf)
            noise += self.outcome.squared_error(group, level) * scale**2
        predicted = self.response(trained)
        size = sum(map(self.outcome.base, (actual.baseline, actual.other))) * self.overall.weight / sum(bases)
        return noise + size * _or_zero(predicted * (predicted - 2 * self.response(actual))), math.nan

    def fit(self, leaves: Sequence[tuple[ComparedTotals, ComparedTotals]]) -> dict[str, float]:
        scores = np.array([self.response(trained) for trained, _ in leaves])
        amounts = np.array([[actual.weight, self.base(actual), self.gain(actual)] for _, actual in leaves])
        return {"qini": differences.qini(scores, *amounts.T)}

    def is_sound(self, totals: Totals) -> bool:
        if not (isinstance(totals, ComparedTotals) and self.compared and len(self.compared.values) == 2):
            return False
        return abs(totals.correlation) <= 1 and all(map(self.outcome.is_sound, (totals.baseline, totals.other)))

    @property
    def words(self) -> Words:
        risk = "squared error of the transformed outcome"
        return Words("difference", "expected difference", risk, "eta", "variance", self.outcome.words.is_share, "Q")

    def response_name(self, name: Namer, label: Labeller) -> str:
        return self.outcome.response_name(name, label)

    def response_definition(self, name: Namer, label: Labeller) -> str:
        assert self.compared
        baseline, other = (label(value, self.compared) for value in self.compared.values)
        outcome = self.outcome.response_definition(name, label)
        return f"{outcome} where {name(self.compared)} = {other}, less that where it is {baseline}"

    def gain_name(self, name: Namer, label: Labeller) -> str:
        return f"the difference in {self.outcome.gain_name(name, label)}"

    @property
    def description(self) -> str:
        return f"{self.outcome.description}, compared between two groups"

    def _halves(self, cells: Cells) -> tuple[Cells, Cells]:
        return cells[:, : self.outcome.slices], cells[:, self.outcome.slices :]

    def _estimates(self, cells: Cells) -> list[Estimates]:
        return [estimate_for_test(self.outcome.ratio_sums(half), self.design) for half in self._halves(cells)]

    def _differences(self, cells: Cells) -> Estimates:
        return differences.difference(*self._estimates(cells))

    def _responses(self, totals: ComparedTotals) -> tuple[float, float]:
        return self.outcome.response(totals.baseline), self.outcome.response(totals.other)

    @staticmethod
    def _larger(totals: ComparedTotals) -> Any:
        return totals.baseline if totals.baseline.n >= totals.other.n else totals.other


def _or_zero(value: float) -> float:
    """Count a group that has no case, and so no response, as nothing."""
    return 0.0 if math.isnan(value) else value
