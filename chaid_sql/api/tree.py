"""The tree that users hold."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, Unpack

from chaid_sql.analysis import pruning
from chaid_sql.analysis.classes import cost_matrix
from chaid_sql.analysis.risk import require_classes
from chaid_sql.api.evaluation import Evaluation, target_totals
from chaid_sql.api.frames import focused
from chaid_sql.api.keywords import EditKeywords, ReadKeywords, refuse_others, spelled_out
from chaid_sql.api.origin import Origin
from chaid_sql.api.progress import watched
from chaid_sql.api.queries import TreeQueries
from chaid_sql.api.session import visiting
from chaid_sql.export import saved
from chaid_sql.growing import edit
from chaid_sql.growing.choice import Choice, listed
from chaid_sql.growing.refresh import refresh
from chaid_sql.model.checks import number_within
from chaid_sql.model.errors import InputError, needing_extra
from chaid_sql.model.files import PathLike
from chaid_sql.model.limits import MAX_DEPTH
from chaid_sql.model.sources import Query
from chaid_sql.model.tree import StopReason, TreeModel
from chaid_sql.targets.registry import target_of


class Tree(TreeQueries):
    """A grown tree. It never changes: each edit returns a new one, with its nodes numbered afresh.

    ``queries`` holds every statement that was sent to make it: ``sql``, the ``rows`` returned, and ``seconds``.
    """

    def __init__(self, model: TreeModel, queries: Sequence[Query] = (), origin: Origin | None = None) -> None:
        self.model = model
        self.queries = tuple(queries)
        self._origin = origin or Origin()
        self.dialect = self._origin.options.dialect or "duckdb"

    @staticmethod
    def from_json(text: str) -> "Tree":
        """Rebuild a tree from ``to_json``."""
        return Tree(saved.loads(text))

    @staticmethod
    def from_frame(frame: Any) -> "Tree":
        """Rebuild a tree from the table that ``to_frame`` made, given as a frame or a relation."""
        from chaid_sql.dbt.writing import tree_from_frame

        return Tree(tree_from_frame(frame))

    def __reduce__(self) -> tuple[Any, ...]:
        return Tree.from_json, (self.to_json(),)

    @spelled_out(ReadKeywords)
    def refresh(self, conn: object, source: object, **options: Unpack[ReadKeywords]) -> "Tree":
        """Keep the splits and the names, and take every figure from a new source."""
        refuse_others(options, ReadKeywords, "refresh")
        origin = self._origin.elsewhere(conn, source, options)
        with watched(origin) as workspace:
            model = refresh(workspace, self.model, origin.where)
        return Tree(model, workspace.engine.queries, origin.remembered(workspace.dialect.name))

    @spelled_out(ReadKeywords)
    def explore(
        self,
        conn: object = None,
        source: object = None,
        *,
        save: PathLike | None = None,
        port: int = 0,
        open_browser: bool = True,
        **options: Unpack[ReadKeywords],
    ) -> "Tree":
        """Edit the tree by hand in your browser. The call waits until you press Finish, and returns the edited tree.

        The data is reached as for ``session``. With ``save``, the tree is written there on Save and on Finish.
        """
        with needing_extra("explore", "The explorer"):
            from chaid_sql.explorer import launch, script
        refuse_others(options, ReadKeywords, "explore")
        has_data = any(each is not None for each in (conn, source, self._origin.source))
        with self.session(conn, source, **options) if has_data else nullcontext() as session:
            python = script.in_a_program(conn, source, options)
            return launch.explore(self, session, python, save=save, port=port, open_browser=open_browser)

    @spelled_out(EditKeywords)
    def split(
        self,
        conn: object,
        node: int,
        predictor: str,
        *,
        groups: Sequence[Sequence[Any]] | None = None,
        breaks: Sequence[Any] | None = None,
        missing_with: int | None = None,
        source: object = None,
        **options: Unpack[EditKeywords],
    ) -> "Tree":
        """Split a node on a predictor, in place of any split that it has.

        The categories merge as usual unless you give ``groups`` or ``breaks``. In a group, None stands for missing and
        ``...`` for the pooled rest, and whatever no group lists makes one more branch. With breaks, missing values make
        a branch, or join the interval ``missing_with``, counted from 0. The other keywords are those of ``grow_from``.
        """
        return self._regrown(conn, node, 1, Choice(predictor, groups, breaks, missing_with), source, options)

    @spelled_out(EditKeywords)
    def grow_from(
        self, conn: object, node: int, levels: int = 1, *, source: object = None, **options: Unpack[EditKeywords]
    ) -> "Tree":
        """Grow up to ``levels`` new levels under a node, in place of any that it has.

        A loaded tree needs ``source=``, and ``where=`` if it was grown with one. An option for tests or sizes holds for
        this edit alone; the others are those that the tree was grown with.
        """
        return self._regrown(conn, node, levels, None, source, options)

    def prune(
        self,
        nodes: int | Iterable[int] | None = None,
        *,
        complexity: float | None = None,
        confidence: float | None = None,
        against: Evaluation | str | None = None,
    ) -> "Tree":
        """Remove the splits of some ``nodes``, or those that do not earn their place.

        ``complexity`` is CART's cost for each leaf, and ``confidence`` C4.5's level. ``against`` is ``"holdout"`` or an
        evaluation: a split then stays only if it lowers the loss on those cases.
        """
        if sum(each is not None for each in (nodes, complexity, confidence, against)) != 1:
            raise InputError("Prune by exactly one of: nodes, complexity=, confidence=, against=.")
        model = self.model
        if complexity is not None:
            model = pruning.by_complexity(model, model.settings.updated({"complexity": complexity}).complexity)
        elif confidence is not None:
            model = pruning.by_pessimistic_error(model, model.settings.updated({"confidence": confidence}).confidence)
        elif against is not None:
            if not isinstance(against, Evaluation) and against != "holdout":
                raise InputError(f'against must be "holdout" or the result of evaluate(), not {against!r}.')
            totals = self._totals(against) if isinstance(against, str) else target_totals(against, model)
            model = pruning.by_test_loss(model, totals)
        else:
            chosen = [model.node(each) for each in listed(nodes)]
            model = pruning.without_splits(model, chosen, StopReason.EDITED)
        return Tree(model, self.queries, self._origin)

    def rename(self, node: int, name: str | None) -> "Tree":
        """Name a segment, or with None remove its name. The leaves under a named node share its name."""
        chosen = self.model.node(node)
        model = self.model.with_nodes({chosen.id: replace(chosen, name=str(name) if name else None)})
        return Tree(model, self.queries, self._origin)

    def with_costs(self, costs: object) -> "Tree":
        """Predict under other misclassification costs. They never change the splits."""
        model = replace(self.model, costs=cost_matrix(self.model.target, costs), cross_validation=None)
        if model.costs:
            require_classes(target_of(model), "costs")
        return Tree(model, self.queries, self._origin)

    def with_focus(self, focus: object) -> "Tree":
        """Show rates and lifts for another class."""
        return Tree(focused(self.model, focus), self.queries, self._origin)

    def _regrown(
        self, conn: object, node: int, levels: int, choice: Choice | None, source: object, options: Mapping[str, Any]
    ) -> "Tree":
        chosen = self.model.node(node)
        number_within("levels", levels, 1, MAX_DEPTH - chosen.depth, whole=True)
        refuse_others(options, EditKeywords, "An edit")
        settings = self.model.settings.updated(options)
        with visiting(self._origin, conn, source, options) as visit:
            # The filter in the settings may have come from a file, so it is never run.
            settings = replace(settings, where=visit.origin.where, max_depth=levels)
            model = edit.regrown(visit.rows_of(self.model, chosen), self.model, chosen, settings, choice)
        return Tree(model, visit.queries, visit.origin.remembered(visit.workspace.dialect.name))
