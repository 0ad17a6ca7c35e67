"""``sample=``: choose the splits on some of the rows, then count every row in the tree that they gave."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from chaid_sql.analysis.classes import named_focus
from chaid_sql.backends.workspace import Workspace
from chaid_sql.binning.describe import Variables, describe_columns
from chaid_sql.counting.plan import Plan
from chaid_sql.counting.sides import Sides, hashed_sample
from chaid_sql.counting.tabulating import Scan, Tabulator
from chaid_sql.growing.request import Request
from chaid_sql.model.cells import Totals
from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import Settings
from chaid_sql.model.tree import Focus, TreeModel
from chaid_sql.model.variables import Column, Variable, find_column
from chaid_sql.scoring.evaluate import count_leaves
from chaid_sql.sql.relations import Rows
from chaid_sql.targets.census import Population, count_cases

# An engine's own sampling may draw blocks of neighbouring rows. This many rows hold enough blocks to stand for a
# sorted table too, and the sample is then drawn from them row by row.
_ROWS_IN_BLOCKS = 500_000
# Drawing blocks saves too little if it keeps more than this share.
_MOST_SHARE_IN_BLOCKS = 0.5
# A sample from blocks is drawn again, row by row, if its target is this many standard errors from the table's.
_MOST_ERRORS = 5
# Keeps the sample's draw apart from that of a holdout, which hashes the same columns.
_SEED_SHIFT = 2**30


def sampled_share(settings: Settings, population: Population) -> float | None:
    """Return the share of the rows to choose the splits on, or None if that is all of them."""
    if settings.sample is None:
        return None
    if settings.frequency:
        raise InputError(
            f"sample= would keep or drop all the cases of a row of counts ({settings.frequency!r}) together, which "
            "makes patterns that are not there. Leave it out: a table of counts is already small."
        )
    share = settings.sample if settings.sample < 1 else settings.sample / population.row_count
    return share if share < 1 else None


def describe_sample(
    workspace: Workspace, request: Request, columns: Sequence[Column], whole: Population, share: float, focus: object
) -> tuple[Plan, Variables]:
    """Draw the sample, and find the predictors' categories and breaks in it.

    The target and the column of ``by`` are described from all the rows, since a class or a branch that the sample
    lacks must still be counted.
    """
    settings = request.settings
    complete = describe_columns(Plan(workspace, whole), settings, request.target, [], request.by)
    sampler = _Sampler(workspace, request, columns, whole, complete.target, named_focus(complete.target, focus))
    plan = Plan(workspace, sampler.draw(share))
    found = describe_columns(plan, settings, request.target, request.candidates, None)
    return plan, Variables(
        complete.target,
        predictors=(*complete.predictors, *found.predictors),
        left_out=(*complete.left_out, *found.left_out),
        notes=tuple(dict.fromkeys((*complete.notes, *found.notes))),
    )


@dataclass(frozen=True)
class _Sampler:
    """Draws some of the cases of ``whole``, the same ones each time. ``target`` and ``focus`` are the tree's."""

    workspace: Workspace
    request: Request
    columns: Sequence[Column]
    whole: Population
    target: Variable
    focus: Focus | None

    def draw(self, share: float) -> Population:
        """Draw about that share, by the engine's own sampling if that saves reads and gives a fair sample."""
        self.workspace.report("Drawing the sample")
        rows, block_share = self.whole.rows, max(share, _ROWS_IN_BLOCKS / self.whole.row_count)
        if block_share <= _MOST_SHARE_IN_BLOCKS and (
            blocks := self.workspace.sampled(rows.relation, block_share, self._seed)
        ):
            # The blocks may even lack one of two compared groups.
            with suppress(InputError):
                sample = self._row_by_row(self._kept(replace(rows, relation=blocks)), share / block_share)
                if self._is_typical(sample):
                    return sample
        return self._row_by_row(rows, share)

    @property
    def _seed(self) -> int:
        return (self.request.settings.seed + _SEED_SHIFT) % 2**31

    def _row_by_row(self, rows: Rows, share: float) -> Population:
        if share < 1:
            variables = [find_column(self.columns, name).as_variable() for name in self.request.names]
            rows = self._kept(hashed_sample(self.workspace, rows, variables, share, self._seed))
        return count_cases(self.workspace, rows, self.request.cases, "The sample")

    def _kept(self, rows: Rows) -> Rows:
        """Put the rows in a scratch table, if one is allowed."""
        if not self.workspace.may_write:
            return rows
        stored = self.workspace.store(rows.keep(self.request.names))
        return Rows(stored, columnar=self.workspace.counting.storing_is_cheap)

    def _is_typical(self, sample: Population) -> bool:
        """Say whether a draw of single rows might have given this sample's classes and response.

        Blocks fail this where the table is sorted by the target, or by something close to it.
        """
        target, drawn, whole = sample.target(self.target, self.focus), self._totals(sample), self._totals(self.whole)
        expected = np.array(whole.counts) * drawn.n / whole.n
        low, high = target.interval(drawn)
        # A 95% interval is about four standard errors wide.
        is_astray = abs(target.response(drawn) - target.response(whole)) > _MOST_ERRORS * (high - low) / 4
        return not is_astray and bool((abs(drawn.counts - expected) <= _MOST_ERRORS * np.sqrt(expected + 1)).all())

    def _totals(self, population: Population) -> Totals:
        target = population.target(self.target, self.focus)
        cells = Tabulator(Plan(self.workspace, population), target, ()).scan(Scan(0, (population.mean,)))
        totals: Totals = target.totals(cells.sum(axis=(2, 3)), population.mean)
        return totals


def with_sizes_for_sample(settings: Settings, share: float) -> Settings:
    """Scale the size limits that were given in cases, though not below the least that the defaults would allow."""

    def scaled(given: float | None, least: int) -> float | None:
        return given if given is None or given < 1 else max(given * share, min(given, least))

    return replace(settings, min_parent=scaled(settings.min_parent, 100), min_child=scaled(settings.min_child, 50))


def with_exact_figures(
    workspace: Workspace, tree: TreeModel, columns: Sequence[Column], whole: Population
) -> TreeModel:
    """Take a sampled tree's sizes and rates from all the cases. Its tests stay those of the sample."""
    holdout = Sides.of(workspace, replace(tree.settings, folds=None), columns, tree.predictors)
    training, *held_out = count_leaves(workspace, tree, whole, whole.target(tree.target, tree.focus), columns, holdout)
    counted = training.counted()
    tests = held_out[0].counted().totals if held_out else [None] * len(tree.nodes)
    nodes = tuple(replace(node, totals=counted.totals[node.id], test=tests[node.id]) for node in tree.nodes)
    return replace(
        tree,
        nodes=nodes,
        sampled=tree.root.n,
        dropped=whole.dropped,
        distributions=tree.distributions | counted.distributions,
    )
