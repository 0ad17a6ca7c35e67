"""How a tree does on other data."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from chaid_sql.analysis import drift, risk
from chaid_sql.analysis.gains import Record
from chaid_sql.analysis.records import comparison_records
from chaid_sql.api.frames import confusion_frame, frame_of, gains_frame
from chaid_sql.export.codec import to_json
from chaid_sql.model.errors import InputError
from chaid_sql.model.sources import Query
from chaid_sql.model.tree import Counted, TreeModel
from chaid_sql.report.evaluation import evaluation_text

if TYPE_CHECKING:
    from pandas import DataFrame


class Evaluation:
    """A tree's figures on other data, as ``Tree.evaluate`` returns them.

    ``n`` counts the cases, and ``stability_index`` says how far the segments' shares have moved. The other figures are
    None unless the data has the target, which ``has_target`` tells. ``risk`` is the mean loss, with its
    ``standard_error``, and ``baseline_risk`` is the loss with no tree. A target of classes has ``auc``, ``gini`` and
    ``ks``, a number has ``r_squared`` and ``rmse``, and a comparison has ``qini``.
    """

    def __init__(self, model: TreeModel, counted: Counted, queries: Sequence[Query]) -> None:
        self.model = model
        self.counted = counted
        self.queries = tuple(queries)
        self.n = counted.totals[0].n
        self.has_target = counted.has_target
        self.dropped = counted.dropped
        self.stability_index = drift.segment_drift(model, counted.totals)
        loss = risk.risk(model, counted.totals) if counted.has_target else None
        self.risk = loss.estimate if loss else None
        self.standard_error = loss.standard_error if loss else None
        self.baseline_risk = loss.baseline if loss else None
        self._fit = loss.fit if loss else {}
        self.auc = self._fit.get("auc")
        self.gini = self._fit.get("gini")
        self.ks = self._fit.get("ks")
        self.r_squared = self._fit.get("r_squared")
        self.rmse = self._fit.get("rmse")
        self.qini = self._fit.get("qini")

    def nodes(self) -> "DataFrame":
        """Return each node's size, share and rate or mean, in training and here."""
        return frame_of(self._node_records())

    def drift(self) -> "DataFrame":
        """Return the stability index and the share of missing values of each predictor that the tree splits on."""
        columns = ["predictor", "stability_index", "train_missing", "test_missing", "new_values"]
        return frame_of(drift.predictor_drift(self.model, self.counted), columns)

    def unseen(self) -> "DataFrame":
        """Count, for each predictor that the tree splits on, the cases with a value that training never saw."""
        return frame_of([asdict(each) for each in self.counted.unseen], ["column", "new_values", "new_missing"])

    def gains(
        self, by: str = "node", *, focus: object = None, profits: Mapping[Any, float] | None = None, step: float = 10
    ) -> "DataFrame":
        """Return ``Tree.gains`` for these cases, with the leaves in their training order."""
        return gains_frame(self.model, target_totals(self, self.model), by, focus, profits, step)

    def confusion(self) -> "DataFrame":
        """Return these cases by actual class (rows) and predicted class."""
        return confusion_frame(self.model, target_totals(self, self.model))

    def figures(self) -> dict[str, float | None]:
        """Return the figures for the whole tree, by name."""
        names = ("risk", "standard_error", "baseline_risk", "auc", "rmse")
        return {name: getattr(self, name) for name in names} | self._fit | {"stability_index": self.stability_index}

    def to_dict(self) -> dict[str, Any]:
        """Return every figure and table as values that JSON can hold."""
        tables = {
            "dropped": self.dropped,
            "unseen": self.counted.unseen,
            "drift": drift.predictor_drift(self.model, self.counted),
            "nodes": self._node_records(),
        }
        return dict(to_json({"n": self.n, **self.figures(), **tables}))

    def __repr__(self) -> str:
        return evaluation_text(self.model, self.counted)

    def _node_records(self) -> list[Record]:
        return comparison_records(self.model, self.counted.totals, has_target=self.has_target)


def target_totals(evaluation: Evaluation, tree: TreeModel) -> risk.ByNode:
    """Return an evaluation's totals of the target, if it has them and they are for that tree's nodes."""
    if not isinstance(evaluation, Evaluation):
        raise InputError(f"The test must be the result of evaluate(), not a {type(evaluation).__name__}.")
    if [node.split for node in evaluation.model.nodes] != [node.split for node in tree.nodes]:
        raise InputError("That evaluation is of another tree. Evaluate this one first.")
    if not evaluation.has_target:
        raise InputError(f"That needs the target, and the evaluated data has no value of {tree.target.name!r}.")
    return evaluation.counted.totals
