"""Group and test every predictor at every node of a level, then choose each node's split."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from chaid_sql.model.cells import CASES, MOMENT_MEASURES, Cells
from chaid_sql.model.settings import Method, Settings
from chaid_sql.model.tree import Candidate, StopReason
from chaid_sql.model.variables import Variable
from chaid_sql.splitting.baselines import baseline_labels, gain_ratio, impurity_decrease
from chaid_sql.splitting.batches import Batch, batches, code_starts, twins
from chaid_sql.splitting.floor import SizeFloor
from chaid_sql.splitting.merging import log_alpha, merge_categories
from chaid_sql.splitting.multipliers import log_multiplier
from chaid_sql.splitting.tables import Indices, add_up, first_largest
from chaid_sql.targets.base import AnyTarget
from chaid_sql.targets.significance import Test, choose_test, effect_size, row_effects
from chaid_sql.targets.tails import Floats


@dataclass(frozen=True)
class SplitCandidate:
    """One predictor's bid at one node: its test, and the child of each code (-1 where a code has no case)."""

    predictor: int
    candidate: Candidate
    children: Indices
    information_gain: float = 0.0


@dataclass(frozen=True)
class Splitter:
    """Finds the splits of nodes from their cells, in which the predictors' codes lie end to end."""

    target: AnyTarget
    predictors: Sequence[Variable]

    def evaluate(self, cells: Cells, floors: Sequence[SizeFloor]) -> list[list[SplitCandidate]]:
        """Group and test the predictors that vary at each node of cells ``(measure, slice, node, code)``."""
        min_child = np.array([floor.min_child for floor in floors])
        return evaluate_predictors(cells, self.predictors, min_child, self._test, self.target.settings)

    def evaluate_grouping(self, cells: Cells, predictor: int, groups: Sequence[int]) -> SplitCandidate:
        """Test one predictor's cells, ``(measure, slice, code)``, in a user's groups, with no adjustment of p."""
        settings = replace(self.target.settings, bonferroni=False)
        return evaluate_grouping(cells, predictor, self.predictors, groups, self._test, settings)

    def choose(self, candidates: Sequence[SplitCandidate]) -> SplitCandidate | StopReason:
        """Return the candidate that splits a node, or the reason why none does."""
        return choose(candidates, self.target.settings)

    @property
    def _test(self) -> Test:
        return choose_test(self.target.variable.kind, self.target.settings.statistic)


def evaluate_predictors(
    cells: Cells, predictors: Sequence[Variable], min_child: Floats, test: Test, settings: Settings
) -> list[list[SplitCandidate]]:
    """Return, for each node, the entries of the predictors that vary there, in the predictors' order.

    ``cells`` has the shape ``(measure, class, node, code)``, with the predictors' codes end to end.
    """
    rule = merge_categories if settings.method.is_chaid else baseline_labels
    merges_twins = settings.method is Method.EXHAUSTIVE or (
        settings.method is Method.CHAID and settings.alpha_merge < 1 and not settings.alpha_resplit
    )
    joined = twins(cells, predictors) if merges_twins and len(cells) == 1 and test is not row_effects else None
    return _evaluate_batches(
        cells, joined, predictors, min_child, lambda batch: rule(batch.tables, test, settings), test, settings
    )


def evaluate_grouping(
    cells: Cells, predictor: int, predictors: Sequence[Variable], groups: Sequence[int], test: Test, settings: Settings
) -> SplitCandidate:
    """Test one predictor's cells, ``(measure, class, code)``, in the groups that a user gave to its codes."""

    def rule(batch: Batch) -> Indices:
        own = [groups[code] for code in batch.places[0]]
        return np.array([[own.index(group) for group in own]])

    [entries] = _evaluate_batches(cells[:, :, None], None, [predictors[predictor]], np.zeros(1), rule, test, settings)
    if not entries:
        alone = Candidate(predictors[predictor].name, 1, 0.0, 0, None, 0.0, 0.0, 0.0)
        return SplitCandidate(predictor, alone, np.where(cells[CASES].any(axis=0), 0, -1))
    return replace(entries[0], predictor=predictor)


def choose(entries: Sequence[SplitCandidate], settings: Settings) -> SplitCandidate | StopReason:
    """Return the entry that splits a node, or the reason why none does. The first listed wins a tie."""
    if not entries:
        return StopReason.CONSTANT
    if not (entries := [entry for entry in entries if entry.candidate.groups > 1]):
        return StopReason.MIN_CHILD
    if settings.method.is_chaid:
        most = log_alpha(settings.alpha_split)
        if not (entries := [entry for entry in entries if min(entry.candidate.log_p_adjusted, 0) <= most]):
            return StopReason.NOT_SIGNIFICANT
    else:
        # C4.5 compares gain ratios only among predictors of at least average gain.
        least = float(np.mean([entry.information_gain for entry in entries])) - 1e-12
        if not (entries := [entry for entry in entries if entry.candidate.gain and entry.information_gain >= least]):
            return StopReason.NO_GAIN
    if not (entries := [entry for entry in entries if entry.candidate.effect >= settings.min_effect]):
        return StopReason.MIN_EFFECT
    return entries[first_largest(np.array([merit(entry.candidate) for entry in entries]))]


def merit(candidate: Candidate) -> float:
    """Rank candidates: the larger the better."""
    return -candidate.log_p_adjusted if candidate.gain is None else log_alpha(candidate.gain)


def _evaluate_batches(
    cells: Cells,
    joined: Indices | None,
    predictors: Sequence[Variable],
    min_child: Floats,
    rule: Callable[[Batch], Indices],
    test: Test,
    settings: Settings,
) -> list[list[SplitCandidate]]:
    children = np.full(cells.shape[2:], -1)
    found: list[tuple[int, int, tuple[Candidate, float]]] = []
    for batch in batches(cells, joined, predictors, min_child):
        labels, is_used = rule(batch), batch.places >= 0
        heads = is_used & (labels == batch.tables.ungrouped())
        numbers = np.take_along_axis(heads.cumsum(axis=1) - 1, labels, axis=1) * is_used
        children.flat[batch.places[is_used]] = numbers[is_used]
        grouped = add_up(batch.tables.cells, numbers)[..., : numbers.max() + 1].transpose(0, 1, 3, 2)
        tested = _candidates(batch, grouped, predictors, test, settings)
        found += zip(batch.nodes.tolist(), batch.predictors.tolist(), tested, strict=True)
    children = children if joined is None else np.take_along_axis(children, joined, axis=1)
    starts = code_starts(predictors).tolist()
    entries: list[list[SplitCandidate]] = [[] for _ in min_child]
    for node, index, (candidate, information_gain) in sorted(found, key=lambda each: each[1]):
        by_code = children[node, starts[index] : starts[index + 1]]
        entries[node].append(SplitCandidate(index, candidate, by_code, information_gain))
    return entries


def _candidates(
    batch: Batch, grouped: Cells, predictors: Sequence[Variable], test: Test, settings: Settings
) -> Iterator[tuple[Candidate, float]]:
    """Test each table's final groups. With each candidate comes the information gain that C4.5 screens by."""
    sizes = grouped[CASES].sum(axis=0)
    counts = (sizes > 0).sum(axis=0)
    gains = information = np.zeros(len(counts))
    is_chaid, exhaustive = settings.method.is_chaid, settings.method is Method.EXHAUSTIVE
    if not is_chaid:
        gains = impurity_decrease(grouped, settings.method)
        if settings.method is Method.C45:
            information, gains = gains, gain_ratio(grouped, gains)
    shape = batch.predictors, counts, batch.categories, batch.tables.ordered, batch.tables.floating
    figures = *test(grouped), effect_size(grouped), sizes.sum(axis=0) - counts, gains, information
    for row in zip(*(column.tolist() for column in (*shape, *figures)), strict=True):
        index, groups, categories, ordered, floating, statistic, df, log_p, effect, within, gain, information_gain = row
        penalty = 0.0
        if settings.bonferroni and is_chaid and groups > 1:
            penalty = log_multiplier(categories, groups, ordered=ordered, floating=floating, exhaustive=exhaustive)
        candidate = Candidate(
            column=predictors[index].name,
            groups=groups,
            statistic=statistic,
            df=round(df),
            df_within=round(within) if len(grouped) == MOMENT_MEASURES else None,
            log_p=log_p,
            log_p_adjusted=log_p + penalty,
            effect=effect,
            gain=None if is_chaid else gain,
        )
        yield candidate, information_gain
