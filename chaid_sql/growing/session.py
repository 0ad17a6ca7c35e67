"""A tree's source held open, so that each edit costs one scan of stored codes at most."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chaid_sql.analysis.branches import top_of
from chaid_sql.backends.workspace import Workspace
from chaid_sql.binning.kinds import with_breaks
from chaid_sql.counting.plan import Plan
from chaid_sql.counting.sides import Sides
from chaid_sql.counting.tabulating import Scan, Tabulator
from chaid_sql.growing.grower import scan_open_nodes
from chaid_sql.growing.growing_tree import GrowingTree
from chaid_sql.growing.parts import Parts
from chaid_sql.growing.spec import Step, TreeSpec, uses_of_sides
from chaid_sql.model.cells import CASES
from chaid_sql.model.errors import InputError
from chaid_sql.model.roles import bind
from chaid_sql.model.settings import Settings
from chaid_sql.model.splits import Split, breaks_of, open_ended
from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.model.variables import Kind, Variable
from chaid_sql.scoring.evaluate import census_for
from chaid_sql.scoring.score import scorer_for
from chaid_sql.sources.opening import open_source
from chaid_sql.targets.base import AnyTarget

# With one of these, a test at any node depends on how the whole sample was drawn.
_DESIGN_ROLES = ("weight", "cluster", "strata", "per", "compare")

# The splits from the root to a node, each with the position of the child that was taken.
_Way = tuple[tuple[Split, int], ...]


class Session:
    """The rows of one tree's source, coded by its bins. It serves that tree and every tree edited from it.

    A node's tables are counted once. With ``only``, it may read just the rows of that node, and serves no other. With
    ``folds``, the training rows are dealt into that many sides.
    """

    def __init__(
        self,
        workspace: Workspace,
        tree: TreeModel,
        where: str | None,
        *,
        only: Node | None = None,
        folds: int | None = None,
    ) -> None:
        self.workspace = workspace
        self._tree = tree
        self._tables: dict[_Way, Parts] = {}
        # The first release drew a holdout from all the columns, whether or not they were in use.
        in_use = None if tree.settings.rules.hashes_every_column else tree.settings
        opened = open_source(workspace, where, settings=in_use, tree=tree)
        self._columns = opened.columns
        settings = replace(tree.settings, folds=folds, key=tree.settings.key or tree.settings.cluster)
        sides = Sides.of(workspace, settings, opened.columns, tree.predictors)

        # A sampling design, and the way in which identical rows are dealt out, are found from all the rows.
        needs_all_rows = any(getattr(settings, role) for role in _DESIGN_ROLES) or (sides and sides.hashes_rows)
        scope = tree.root if only is None or needs_all_rows else only
        _check_has_cases(scope)
        self._skipped_steps = scope.depth
        rows = opened.rows.where(scorer_for(workspace, tree, opened).where(scope)) if scope.depth else opened.rows
        what = f"Node {scope.id} in this source"
        population = census_for(workspace, bind(tree.target, opened.columns), settings, rows, opened.columns, what)
        check_size(scope, population.n - (scope.test.n if scope.test else 0))
        plan, target = Plan(workspace, population), population.target_for(tree)

        # A scale has no place for a value outside its order. If it meets one, it only routes rows from then on.
        outgrown = self._outgrown_scales(plan, target)
        self.searched = tuple(open_ended(each) for each in tree.predictors if each.name not in outgrown)
        self._predictors = (*self.searched, *outgrown.values())
        self.tabulator = Tabulator(plan, target, self._coded(self._predictors), sides)

    def store(self) -> None:
        """Code the rows once, where a scratch table is allowed, so that later edits need not read the source."""
        self.tabulator.store(keep_values=True)

    def extended(self, predictors: Sequence[Variable]) -> Tabulator:
        """Return a tabulator of the same rows, with more predictors after the tree's own."""
        return self.tabulator.extended(self._coded(predictors)) if predictors else self.tabulator

    def open_node(
        self, tree: TreeModel, node: Node, settings: Settings, own_breaks: Variable | None = None
    ) -> tuple[Tabulator, TreeSpec, Parts]:
        """Return what growing from a node takes: the tabulator, the spec and the node's tables.

        ``own_breaks`` is a predictor with a user's breaks, which becomes the spec's last.
        """
        self._check_serves(tree)
        _check_has_cases(node)
        way = _way_to(tree, node)
        predictors = list(self._predictors)
        path = tuple(_step(predictors, split, child) for split, child in way[self._skipped_steps :])
        if own_breaks:
            predictors.append(own_breaks)
        tabulator = self.extended(predictors[len(self._predictors) :])
        target = replace(tabulator.target, settings=settings, focus=tree.focus)
        spec = TreeSpec(
            target,
            tuple(predictors) or tabulator.predictors,
            settings.max_depth,
            centre=target.centre(node.totals),
            uses=uses_of_sides(None, node.test is not None),
            sized_by=top_of(tree, node).totals,
            path=path,
            unsearched=len(predictors) - len(self.searched),
            keeps_groups=True,
        )
        parts = self._tables_of(way, tabulator, spec, own_breaks is not None)
        check_size(node, round(parts.table(spec.codes(0))[CASES].sum()))
        return tabulator, spec, parts

    def _tables_of(self, way: _Way, tabulator: Tabulator, spec: TreeSpec, has_own_breaks: bool) -> Parts:
        """Count whichever of a node's tables are not known yet. Those of predictors that only route stay empty."""
        known = self._tables.get(way)
        wanted = [] if known else list(range(max(len(self._predictors), 1)))
        if has_own_breaks:
            wanted.append(len(spec.predictors) - 1)
        if wanted:
            self.workspace.report("Tabulating the node")
            counted = GrowingTree(spec)
            scan_open_nodes(tabulator, [counted], only=tuple(wanted))
            assert counted.root.parts
            parts = counted.root.parts
        else:
            assert known
            parts = replace(known, cells=np.zeros((*known.cells.shape[:3], spec.starts[-1])))
        if known:
            parts.cells[..., : known.cells.shape[3]] = known.cells
        else:
            self._tables[way] = replace(parts, cells=parts.cells[..., : sum(self.tabulator.sizes)])
        return parts

    def _coded(self, predictors: Sequence[Variable]) -> list[Variable]:
        return [bind(_by_thresholds(each), self._columns) for each in predictors]

    def _outgrown_scales(self, plan: Plan, target: AnyTarget) -> dict[str, Variable]:
        """Find the predictors with an order of their own that now hold a value outside it, and code them as labels."""
        scales = [open_ended(replace(each, kind=Kind.NOMINAL)) for each in self._tree.predictors if each.custom_order]
        if not scales:
            return {}
        tabulator = Tabulator(plan, target, self._coded(scales))
        cases = tabulator.scan(Scan(0, (plan.population.mean,)))[CASES].sum(axis=(0, 1))
        ends = np.cumsum(tabulator.sizes)
        return {scale.name: scale for scale, end in zip(scales, ends, strict=True) if cases[end - 2]}

    def _check_serves(self, tree: TreeModel) -> None:
        own = self._tree
        if (tree.target, tree.predictors, tree.settings) != (own.target, own.predictors, own.settings):
            raise InputError("That session was opened for another tree. Open one for this tree.")


def _check_has_cases(node: Node) -> None:
    if not node.n:
        raise InputError(f"Node {node.id} has no case to split.")


def check_size(node: Node, cases: int) -> None:
    """Refuse a source that does not give a node the training cases that it has."""
    if cases != node.n:
        raise InputError(
            f"Node {node.id} has {node.n:,} cases, but this source gives it {max(cases, 0):,}. Pass the source and "
            "the where= that the tree was grown with, or refresh() the tree on this source first."
        )


def _way_to(tree: TreeModel, node: Node) -> _Way:
    steps = []
    while node.parent is not None:
        parent = tree.nodes[node.parent]
        assert parent.split
        steps.append((parent.split, parent.children.index(node.id)))
        node = parent
    return tuple(reversed(steps))


def _step(predictors: list[Variable], split: Split, child: int) -> Step:
    """Follow a split by a predictor's codes. If its breaks are not among the bins', add a predictor that has them."""
    number = [each.name for each in predictors].index(split.column)
    variable = _by_thresholds(predictors[number])
    if split.breaks and not set(split.breaks) <= set(variable.values):
        variable, number = with_breaks(variable, split.breaks), len(predictors)
        predictors.append(variable)
    return Step(number, tuple(each == child for each in split.children_by_code(variable)))


def _by_thresholds(variable: Variable) -> Variable:
    """Keep an ordinal number's codes, but find them by comparison, so that a new value goes by its order."""
    return replace(variable, kind=Kind.CONTINUOUS, values=breaks_of(variable)) if variable.has_thresholds else variable
