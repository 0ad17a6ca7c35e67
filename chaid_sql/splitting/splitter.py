"""Group and test every predictor at every node of a level, then choose each node's split."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from chaid_sql.model.cells import CASES, Cells
from chaid_sql.model.tree import Candidate, StopReason
from chaid_sql.model.variables import Variable
from chaid_sql.splitting.baselines import baseline_labels
from chaid_sql.splitting.batches import Batch, batches, category_counts, code_starts
from chaid_sql.splitting.candidates import Examiner, SplitCandidate, Tested, node_candidates
from chaid_sql.splitting.floor import Floors, SizeFloor
from chaid_sql.splitting.merging import merge_categories
from chaid_sql.splitting.shortcuts import first_merges
from chaid_sql.splitting.tables import Indices, first_largest, log_alpha
from chaid_sql.targets.base import AnyTarget

__all__ = ["SplitCandidate", "Splitter", "merit"]

# Gives the labels of a batch's groups and, if small groups were merged, the labels before that.
_Rule = Callable[[Batch, Floors], tuple[Indices, Indices | None]]


@dataclass(frozen=True)
class Splitter:
    """Finds the splits of nodes from their cells, in which the predictors' codes lie end to end."""

    target: AnyTarget
    predictors: Sequence[Variable]

    def evaluate(self, cells: Cells, floors: Sequence[SizeFloor]) -> list[list[SplitCandidate]]:
        """Group and test the predictors that vary at each node of cells ``(measure, slice, node, code)``, in order."""

        def rule(batch: Batch, own_floors: Floors) -> tuple[Indices, Indices | None]:
            if self.target.settings.method.is_chaid:
                return merge_categories(batch.tables, own_floors, self.target)
            return baseline_labels(batch.tables, own_floors, self.target), None

        categories, by_node = category_counts(cells, self.predictors), Floors.of(floors)
        cells, joined = first_merges(cells, self.predictors, self.target, by_node.merge_log_p[:, 0])
        return self._evaluate(cells, by_node, rule, categories, joined)

    def evaluate_grouping(self, cells: Cells, predictor: int, groups: Sequence[int]) -> SplitCandidate:
        """Test one predictor's cells, ``(measure, slice, code)``, in a user's groups, with no adjustment of p."""

        def rule(batch: Batch, floors: Floors) -> tuple[Indices, None]:
            own = [groups[code] for code in batch.places[0]]
            return np.array([[own.index(group) for group in own]]), None

        target = replace(self.target, settings=replace(self.target.settings, bonferroni=False))
        variable, level = self.predictors[predictor], cells[:, :, None]
        floors, categories = (
            Floors.of([SizeFloor(target, root_weight=0, min_parent=0, min_child=0)]),
            category_counts(level, [variable]),
        )
        [found] = Splitter(target, [variable])._evaluate(level, floors, rule, categories)
        if not found:
            alone = Candidate(variable.name, 1, 0.0, 0, None, 0.0, 0.0, 0.0)
            return SplitCandidate(predictor, alone, np.where(cells[CASES].any(axis=0), 0, -1))
        return replace(found[0], predictor=predictor)

    def choose(self, candidates: Sequence[SplitCandidate]) -> SplitCandidate | StopReason:
        """Return the candidate that splits a node, or the reason why none does. The first listed wins a tie."""
        settings = self.target.settings
        if not candidates:
            return StopReason.CONSTANT
        if not (left := [each for each in candidates if each.candidate.groups > 1]):
            return StopReason.MIN_CHILD
        if settings.method.is_chaid:
            most = log_alpha(settings.alpha_split)
            if not (left := [each for each in left if min(each.candidate.log_p_adjusted, 0) <= most]):
                return StopReason.NOT_SIGNIFICANT
        else:
            # C4.5 compares gain ratios only among predictors of at least average gain.
            least = float(np.mean([each.information_gain for each in left])) - 1e-12
            if not (left := [each for each in left if each.candidate.gain and each.information_gain >= least]):
                return StopReason.NO_GAIN
        if not (left := [each for each in left if each.candidate.effect >= settings.min_effect]):
            return StopReason.MIN_EFFECT
        best = left[first_largest(np.array([merit(each.candidate) for each in left]))]
        return StopReason.MIN_CHILD if best.is_vetoed else best

    def _evaluate(
        self, cells: Cells, floors: Floors, rule: _Rule, categories: Indices, joined: Indices | None = None
    ) -> list[list[SplitCandidate]]:
        children = np.full(cells.shape[2:], -1)
        tests: list[dict[int, Tested]] = [{} for _ in children]
        widths = categories if joined is None else category_counts(cells, self.predictors)
        for batch in batches(cells, self.predictors, widths, np.flatnonzero(widths > 1)):
            own_floors, is_used = floors.take(batch.nodes), batch.places >= 0
            labels, unlimited = rule(batch, own_floors)
            numbers = _numbered(labels, batch)
            children.flat[batch.places[is_used]] = numbers[is_used]
            examiner = Examiner(self.target, batch.tables, own_floors, categories[batch.nodes, batch.predictors])
            tested = examiner.tested(numbers, None if unlimited is None else _numbered(unlimited, batch))
            for node, predictor, found in zip(batch.nodes.tolist(), batch.predictors.tolist(), tested, strict=True):
                tests[node][predictor] = found
        children = children if joined is None else np.take_along_axis(children, joined, axis=1)
        starts = code_starts(self.predictors).tolist()
        return [self._candidates(own, by_code, starts) for own, by_code in zip(tests, children, strict=True)]

    def _candidates(self, tests: dict[int, Tested], children: Indices, starts: list[int]) -> list[SplitCandidate]:
        order = sorted(tests)
        candidates = node_candidates(
            self.target, [self.predictors[at].name for at in order], [tests[at] for at in order]
        )
        return [
            SplitCandidate(
                at, candidate, children[starts[at] : starts[at + 1]], tests[at].information_gain, tests[at].is_vetoed
            )
            for at, candidate in zip(order, candidates, strict=True)
        ]


def merit(candidate: Candidate) -> float:
    """Rank candidates: the larger the better."""
    return -candidate.log_p_adjusted if candidate.gain is None else log_alpha(candidate.gain)


def _numbered(labels: Indices, batch: Batch) -> Indices:
    """Number each table's groups from 0, in the order of their first categories. Padding gets 0."""
    is_used = batch.places >= 0
    is_first = is_used & (labels == np.arange(labels.shape[1]))
    numbers: Indices = np.take_along_axis(is_first.cumsum(axis=1) - 1, labels, axis=1) * is_used
    return numbers
