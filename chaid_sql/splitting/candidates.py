"""Test each table's final groups, and adjust p for the search that found them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chaid_sql.model.cells import CASES, Cells, weights_of
from chaid_sql.model.settings import Method
from chaid_sql.model.tree import Blocked, Candidate
from chaid_sql.splitting.baselines import gain_ratio, ignores_sizes
from chaid_sql.splitting.floor import Floors
from chaid_sql.splitting.multipliers import log_multiplier
from chaid_sql.splitting.tables import Indices, Tables, add_up, log_alpha
from chaid_sql.targets.base import AnyTarget
from chaid_sql.targets.rounding import steady_array
from chaid_sql.targets.tails import Floats

# A blocked grouping is much stronger if its log p is this many times the best allowed one, and this much less again.
_STRONGER_BY_FACTOR, _STRONGER_BY = 1.5, math.log(1e5)
# SPSS's CRT wants a split to lower the whole tree's impurity by this much.
_LEAST_IMPROVEMENT = 1e-4


@dataclass(frozen=True)
class SplitCandidate:
    """One predictor's grouping at one node: its test, and the child of each code (-1 where a code has no case).

    C4.5 screens by ``information_gain``. A candidate that ``is_vetoed`` stops its node if it wins.
    """

    predictor: int
    candidate: Candidate
    children: Indices
    information_gain: float = 0.0
    is_vetoed: bool = False


class Tested(NamedTuple):
    """The figures of one table's grouping. ``log_p_adjusted`` allows for its categories alone."""

    groups: int
    statistic: float
    df: float
    df_within: float
    log_p: float
    log_p_adjusted: float
    effect: float
    gain: float
    information_gain: float
    is_vetoed: bool
    blocked_cases: float
    blocked_log_p: float


@dataclass(frozen=True)
class Examiner:
    """Tests groupings of a batch of tables, which had ``categories`` before any merging."""

    target: AnyTarget
    tables: Tables
    floors: Floors
    categories: Indices

    def tested(self, numbers: Indices, unlimited: Indices | None = None) -> list[Tested]:
        """Test the groups that ``numbers`` give. ``unlimited`` numbers those before the small ones were merged."""
        target, method = self.target, self.target.settings.method
        by_table = _grouped(self.tables.cells, numbers)
        cells, rows = by_table.transpose(0, 1, 3, 2), np.arange(len(numbers))
        outcome, counts = target.test(cells), numbers.max(axis=1) + 1
        gains = information = np.zeros(len(rows))
        if not method.is_chaid:
            gains = target.impurity_decrease(cells, method)
        if method is Method.C45:
            information, gains = gains, gain_ratio(cells, gains)
        is_vetoed = np.zeros(len(rows), bool)
        if ignores_sizes(target):
            is_vetoed[:] = ~self.floors.admit(self.floors.tallies(by_table, target)).all(axis=1)
            improvements = gains * weights_of(cells).sum(axis=(0, 1))
            gains = gains * (improvements >= _LEAST_IMPROVEMENT * self.floors.root_weight[:, 0])
        df_within = np.full(len(rows), np.nan) if outcome.df_within is None else outcome.df_within
        adjusted = outcome.log_p + self._penalties(rows, counts)
        figures = [outcome.statistic, outcome.df, df_within, outcome.log_p, adjusted, target.effect(cells)]
        steadied = steady_array(np.array([*figures, gains, information])).tolist()
        blocked = self._blocked(numbers, unlimited).tolist()
        return list(map(Tested, counts.tolist(), *steadied, is_vetoed.tolist(), *blocked))

    def _blocked(self, numbers: Indices, unlimited: Indices | None) -> Floats:
        """Return the cases of the smallest group, and the adjusted log p, that each table would have with no floor."""
        blocked = np.zeros((2, len(numbers)))
        if unlimited is None or not len(rows := np.flatnonzero(unlimited.max(axis=1) > numbers.max(axis=1))):
            return blocked
        cells, floors = _grouped(self.tables.cells[:, :, rows], unlimited[rows]), self.floors.take(rows)
        tallies = floors.tallies(cells, self.target)
        # A handful of cases can give a huge statistic by chance, so they are left out.
        is_trusted = floors.trust(tallies)
        is_blocked = (is_trusted & ~floors.admit(tallies)).any(axis=1) & (is_trusted.sum(axis=1) > 1)
        if is_blocked.any():
            rows, is_trusted = rows[is_blocked], is_trusted[is_blocked]
            cells = cells[:, :, is_blocked] * is_trusted
            log_p = self.target.test(cells.transpose(0, 1, 3, 2)).log_p + self._penalties(rows, is_trusted.sum(axis=1))
            blocked[:, rows] = np.where(is_trusted, cells[CASES].sum(axis=0), np.inf).min(axis=1), steady_array(log_p)
        return blocked

    def _penalties(self, rows: Indices, groups: Indices) -> Floats:
        """Return the logarithms of the Bonferroni multipliers."""
        settings = self.target.settings
        if not (settings.bonferroni and settings.method.is_chaid):
            return np.zeros(len(rows))
        exhaustive = settings.method is Method.EXHAUSTIVE
        shapes = self.categories[rows], groups, self.tables.ordered[rows], self.tables.floating[rows]
        return np.array(
            [
                log_multiplier(before, after, ordered=ordered, floating=floating, exhaustive=exhaustive)
                for before, after, ordered, floating in zip(*(each.tolist() for each in shapes), strict=True)
            ]
        )


def node_candidates(target: AnyTarget, columns: list[str], tests: list[Tested]) -> list[Candidate]:
    """Make the candidates of one node, from the tests of all the predictors that vary there."""
    settings = target.settings
    log_count, most_log_p = math.log(max(len(tests), 1)), log_alpha(settings.alpha_split)
    extra = log_count if settings.bonferroni == "all" and settings.method.is_chaid else 0.0
    best = min([0.0, *(each.log_p_adjusted for each in tests)])
    candidates = []
    for column, found in zip(columns, tests, strict=True):
        adjusted = found.log_p_adjusted + extra if found.groups > 1 else found.log_p_adjusted
        blocked = None
        if found.blocked_log_p < min(best, _STRONGER_BY_FACTOR * min(found.log_p_adjusted, 0) - _STRONGER_BY):
            blocked = Blocked(round(found.blocked_cases), found.blocked_log_p + extra)
        is_marginal = adjusted <= most_log_p < min(found.log_p_adjusted + log_count, 0)
        candidate = Candidate(
            column=column,
            groups=found.groups,
            statistic=found.statistic,
            df=_whole_if_it_is(found.df),
            df_within=None if math.isnan(found.df_within) else _whole_if_it_is(found.df_within),
            log_p=found.log_p,
            log_p_adjusted=adjusted,
            effect=found.effect,
            gain=None if settings.method.is_chaid else found.gain,
            blocked=blocked,
            may_be_chance=settings.method.is_chaid and is_marginal,
        )
        candidates.append(candidate)
    return candidates


def _grouped(cells: Cells, numbers: Indices) -> Cells:
    return add_up(cells, numbers, int(numbers.max()) + 1)


def _whole_if_it_is(df: float) -> float:
    return round(df) if abs(df - round(df)) <= 1e-9 * df else df
