"""What a tree says without a database: its tables, and its predictions for a frame."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from chaid_sql.analysis import records
from chaid_sql.analysis.drivers import driver_records
from chaid_sql.analysis.importance import importance, likely_leaks
from chaid_sql.analysis.risk import ByNode, holdout_totals, training_totals
from chaid_sql.analysis.wording import kind_text
from chaid_sql.api.frames import confusion_frame, focused, frame_of, gains_frame
from chaid_sql.api.predict import predictions
from chaid_sql.export import statements
from chaid_sql.model.checks import number_within
from chaid_sql.model.errors import InputError, unknown_name
from chaid_sql.model.tree import Dropped, TreeModel
from chaid_sql.report.text import tree_text

if TYPE_CHECKING:
    from pandas import DataFrame


class TreeTables:
    """The tables of ``Tree``. ``dialect`` is the one that SQL is written in unless another is asked for."""

    model: TreeModel
    dialect: str

    def __repr__(self) -> str:
        return tree_text(self.model)

    def _repr_html_(self) -> str:
        from chaid_sql.report.picture import notebook_html

        return notebook_html(self.model)

    @property
    def left_out(self) -> dict[str, str]:
        """The columns that were not considered, each with the reason."""
        return {each.column: each.reason for each in self.model.left_out}

    @property
    def dropped(self) -> Dropped:
        """The number of rows dropped for each reason: ``missing_target``, ``no_weight`` and ``incomplete``."""
        return self.model.dropped

    @property
    def likely_leaks(self) -> list[str]:
        """The predictors that alone all but decide the target."""
        return [candidate.column for candidate in likely_leaks(self.model)]

    def nodes(self) -> "DataFrame":
        """Return a row for each node, level by level, with its condition, its figures and its split."""
        return frame_of(records.node_records(self.model))

    def candidates(self, node: int = 0) -> "DataFrame":
        """Return each predictor's best grouping at a node, the strongest first. Empty where no split was tried."""
        rows = records.candidate_records(self.model, self.model.node(node))
        return frame_of(rows, None if rows else list(records.CANDIDATE_COLUMNS))

    def predictors(self) -> "DataFrame":
        """Return each predictor's kind and its categories, or for a continuous one its breaks."""
        rows = [
            {"predictor": each.name, "kind": each.kind.value, "summary": kind_text(each), "values": list(each.values)}
            for each in self.model.predictors
        ]
        return frame_of(rows, ["predictor", "kind", "summary", "values"])

    def rules(
        self,
        top: int | None = None,
        *,
        share: float | None = None,
        min_lift: float | None = None,
        focus: object = None,
        dialect: str | None = None,
    ) -> "DataFrame":
        """Return a row for each segment, by falling rate or mean, in words and as a WHERE clause.

        Keep only the ``top`` few, those that cover ``share`` of the cases, or those with at least ``min_lift``.
        """
        for name, value, most in (("top", top, 1e9), ("share", share, 1), ("min_lift", min_lift, 1e18)):
            number_within(name, 0 if value is None else value, 0, most, whole=name == "top")
        model = focused(self.model, focus)
        rows = records.rule_records(model, statements.where_writer(model, dialect or self.dialect))
        return frame_of(records.top_rules(rows, top, share, min_lift), list(rows[0]))

    def gains(
        self,
        by: str = "node",
        *,
        focus: object = None,
        profits: Mapping[Any, float] | None = None,
        step: float = 10,
        sample: str = "training",
    ) -> "DataFrame":
        """Return gains by ``"node"``, or by ``"percentile"`` every ``step`` percent, on training or ``"holdout"``.

        ``profits`` maps each class to the profit from one case; the leaves are then ranked by profit.
        """
        return gains_frame(self.model, self._totals(sample), by, focus, profits, step)

    def risk(self) -> "DataFrame":
        """Return the mean loss, the loss with no tree, and the AUC or R², in training and on any holdout or folds."""
        return frame_of(records.risk_records(self.model))

    def confusion(self, sample: str = "training") -> "DataFrame":
        """Return cases by actual class (rows) and predicted class, on training or ``"holdout"``."""
        return confusion_frame(self.model, self._totals(sample))

    def importance(self) -> "DataFrame":
        """Return each predictor's share of the tree's whole fall in Gini index or variance."""
        return frame_of(importance(self.model), ["predictor", "importance", "splits"])

    def drivers(self) -> "DataFrame":
        """Return a row for each branch of ``by``, with its figures and each predictor's importance in it."""
        return frame_of(driver_records(self.model))

    def predict(self, frame: Any) -> "DataFrame":
        """Return the columns that ``to_sql`` adds, for each row of a pandas, Polars or Arrow frame, in its order."""
        return predictions(self.model, frame)

    def _totals(self, sample: str) -> ByNode:
        if sample not in ("training", "holdout"):
            raise unknown_name("sample", sample, ["training", "holdout"])
        totals = training_totals(self.model) if sample == "training" else holdout_totals(self.model)
        if totals is None:
            raise InputError("This tree has no holdout. Grow it with holdout=, or evaluate it on another source.")
        return totals
