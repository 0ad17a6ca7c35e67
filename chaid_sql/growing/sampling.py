"""``sample=``: choose the splits on some of the rows, then count every row in the tree that they gave."""

from collections.abc import Sequence
from dataclasses import replace

from chaid_sql.backends.workspace import Workspace
from chaid_sql.counting.sides import Sides, hashed_sample
from chaid_sql.growing.request import Request
from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import Settings
from chaid_sql.model.tree import TreeModel
from chaid_sql.model.variables import Column, find_column
from chaid_sql.scoring.evaluate import count_leaves
from chaid_sql.sql.relations import Rows
from chaid_sql.targets.census import Population, count_cases

# An engine's own sampling may draw blocks of neighbouring rows. This many rows hold enough blocks to stand for a
# sorted table too, and the sample is then drawn from them row by row.
_ROWS_IN_BLOCKS = 1_000_000
# Drawing blocks saves too little if it keeps more than this share.
_MOST_SHARE_IN_BLOCKS = 0.5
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


def draw_sample(
    workspace: Workspace, request: Request, columns: Sequence[Column], whole: Population, share: float
) -> Population:
    """Draw about that share of the cases, the same ones each time, into a scratch table if one is allowed."""
    workspace.report("Drawing the sample")
    rows, seed = whole.rows, (request.settings.seed + _SEED_SHIFT) % 2**31
    block_share = max(share, _ROWS_IN_BLOCKS / whole.row_count)
    blocks = workspace.sampled(rows.relation, block_share, seed) if block_share <= _MOST_SHARE_IN_BLOCKS else None
    if blocks:
        rows, share = _kept(workspace, replace(rows, relation=blocks), request.names), share / block_share
    if share < 1:
        variables = [find_column(columns, name).as_variable() for name in request.names]
        rows = _kept(workspace, hashed_sample(workspace, rows, variables, share, seed), request.names)
    return count_cases(workspace, rows, request.cases, "The sample")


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


def _kept(workspace: Workspace, rows: Rows, names: Sequence[str]) -> Rows:
    if not workspace.may_write:
        return rows
    return Rows(workspace.store(rows.keep(names)), columnar=workspace.counting.storing_is_cheap)
