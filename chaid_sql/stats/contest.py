"""Group and test every predictor at every node of a level, then choose each node's split."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from chaid_sql.model.cells import CASES, MOMENT_MEASURES, Cells
from chaid_sql.model.settings import Method, Settings
from chaid_sql.model.tree import Candidate, StopReason
from chaid_sql.model.variables import Variable
from chaid_sql.stats.baselines import baseline_labels, gain_ratio, impurity_decrease
from chaid_sql.stats.merging import log_alpha, merge_categories
from chaid_sql.stats.multipliers import log_multiplier
from chaid_sql.stats.significance import Test, effect_size
from chaid_sql.stats.tables import Flags, Indices, Tables, add_up, first_largest
from chaid_sql.stats.tails import Floats

# Tables of about the same width share a batch, which holds about this many numbers at most.
_BATCH_WIDTHS = (12, 24, 48, 96, 192, 384, 768, 1536)
_BATCH_NUMBERS = 2_000_000


@dataclass(frozen=True)
class Entry:
    """One predictor's bid at one node: its test, and the child of each code (-1 where a code has no case)."""

    predictor: int
    candidate: Candidate
    children: Indices
    information_gain: float = 0.0


def bid(
    cells: Cells, predictors: Sequence[Variable], min_child: Floats, test: Test, settings: Settings
) -> list[list[Entry]]:
    """Return, for each node, the entries of the predictors that vary there, in the predictors' order.

    ``cells`` has the shape ``(measure, class, node, code)``, with the predictors' codes end to end.
    """
    entries: list[list[Entry]] = [[] for _ in min_child]
    for tables, nodes, indices in _batches(cells, predictors, min_child):
        rule = merge_categories if settings.method.is_chaid else baseline_labels
        labels = rule(tables, test, settings)
        for node, entry in zip(
            nodes.tolist(), _entries(tables, labels, indices, predictors, test, settings), strict=True
        ):
            entries[node].append(entry)
    return [sorted(each, key=lambda entry: entry.predictor) for each in entries]


def bid_as_grouped(
    cells: Cells, predictor: int, predictors: Sequence[Variable], groups: Sequence[int], test: Test, settings: Settings
) -> Entry:
    """Test one predictor's cells, ``(measure, class, code)``, in the groups that a user gave to its codes."""
    variable, present = predictors[predictor], cells[CASES].any(axis=0)
    heads = {groups[code]: code for code in reversed(np.flatnonzero(present).tolist())}
    labels = np.array([[heads[group] if present[code] else code for code, group in enumerate(groups)]])
    floating = variable.is_ordered and variable.has_missing and present[-1]
    tables = Tables(cells[:, :, None], np.array([variable.is_ordered]), np.array([floating]), np.zeros(1))
    return next(_entries(tables, labels, np.array([predictor]), predictors, test, settings))


def choose(entries: Sequence[Entry], settings: Settings) -> Entry | StopReason:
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


def _batches(
    cells: Cells, predictors: Sequence[Variable], min_child: Floats
) -> Iterator[tuple[Tables, Indices, Indices]]:
    """Cut a level into batches of its tables that have two categories or more, with the node and predictor of each."""
    sizes = np.array([variable.size for variable in predictors], dtype=np.intp)
    starts = sizes.cumsum() - sizes
    ordered = np.array([variable.is_ordered for variable in predictors], dtype=bool)
    has_missing = np.array([variable.has_missing for variable in predictors], dtype=bool)
    padded = np.pad(cells, ((0, 0), (0, 0), (0, 0), (0, 1)))
    present: Flags = padded[CASES].sum(axis=0) > 0
    width_class = np.searchsorted(_BATCH_WIDTHS, sizes)
    for each in np.unique(width_class):
        members = np.flatnonzero(width_class == each)
        width = sizes[members].max()
        # Padding reads the empty slot at -1, and missing moves to the last place.
        places = np.arange(width)
        slots = np.where(places < (sizes - has_missing)[members, None], starts[members, None] + places, -1)
        slots[:, -1] = np.where(has_missing[members], (starts + sizes - 1)[members], slots[:, -1])
        all_nodes, all_members = np.nonzero(present[:, slots].sum(axis=2) > 1)
        step = max(1, _BATCH_NUMBERS // (width * (width + cells.shape[0] * cells.shape[1])))
        for start in range(0, len(all_nodes), step):
            nodes, member = all_nodes[start : start + step], all_members[start : start + step]
            indices = members[member]
            floating = (ordered & has_missing)[indices] & present[nodes, slots[member, -1]]
            batch = np.ascontiguousarray(padded[:, :, nodes[:, None], slots[member]])
            yield Tables(batch, ordered[indices], floating, min_child[nodes]), nodes, indices


def _entries(
    tables: Tables, labels: Indices, indices: Indices, predictors: Sequence[Variable], test: Test, settings: Settings
) -> Iterator[Entry]:
    present = tables.present
    heads = present & (labels == tables.ungrouped())
    children = np.where(present, np.take_along_axis(heads.cumsum(axis=1) - 1, labels, axis=1), -1)
    counts = heads.sum(axis=1)
    grouped = add_up(tables.cells, np.maximum(children, 0))[..., : counts.max()].transpose(0, 1, 3, 2)
    outcome, effects = test(grouped), effect_size(grouped)
    within = grouped[CASES].sum(axis=(0, 1)) - counts
    gains = information = np.zeros(len(labels))
    if not settings.method.is_chaid:
        gains = impurity_decrease(grouped, settings.method)
        if settings.method is Method.C45:
            information, gains = gains, gain_ratio(grouped, gains)
    adjust = settings.bonferroni and settings.method.is_chaid
    columns = indices, counts, present.sum(axis=1), tables.floating, *outcome, effects, within, gains, information
    for row, values in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
        index, groups, categories, floating, statistic, df, log_p, effect, df_within, gain, information_gain = values
        variable = predictors[index]
        penalty = 0.0
        if adjust and groups > 1:
            exhaustive = settings.method is Method.EXHAUSTIVE
            penalty = log_multiplier(
                categories, groups, ordered=variable.is_ordered, floating=floating, exhaustive=exhaustive
            )
        candidate = Candidate(
            column=variable.name,
            groups=groups,
            statistic=statistic,
            df=round(df),
            df_within=round(df_within) if len(grouped) == MOMENT_MEASURES else None,
            log_p=log_p,
            log_p_adjusted=log_p + penalty,
            effect=effect,
            gain=None if settings.method.is_chaid else gain,
        )
        by_code = children[row, : variable.size]
        if variable.has_missing:
            by_code[-1] = children[row, -1]
        yield Entry(index, candidate, by_code, information_gain)
