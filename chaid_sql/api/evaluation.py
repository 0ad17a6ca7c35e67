"""How a tree does on other data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from chaid_sql.analysis import risk
from chaid_sql.analysis.records import comparison_records
from chaid_sql.api.frames import confusion_frame, frame_of, gains_frame
from chaid_sql.export.codec import to_json
from chaid_sql.model.sources import Query
from chaid_sql.model.tree import Counted, TreeModel
from chaid_sql.report.text import evaluation_text

if TYPE_CHECKING:
    from pandas import DataFrame


class Evaluation:
    """The result of ``Tree.evaluate``.

    ``n`` counts the cases. ``risk`` is their mean loss, with its ``standard_error``. ``auc`` is None for a continuous
    target, and ``rmse`` for a class target. ``stability_index`` measures how far the segments' shares have moved.
    """

    def __init__(self, model: TreeModel, counted: Counted, queries: Sequence[Query]) -> None:
        self.model = model
        self.counted = counted
        self.queries = tuple(queries)
        loss = risk.risk(model, counted.totals)
        self.n, self.risk, self.standard_error = loss.n, loss.estimate, loss.standard_error
        self.auc = None if model.is_regression else risk.area_under_curve(model, counted.totals)
        self.rmse = math.sqrt(self.risk) if model.is_regression else None
        self.stability_index = risk.stability_index(model, counted.totals)
        self.dropped = counted.dropped

    def nodes(self) -> "DataFrame":
        """Return each node's size, share and rate or mean, in training and here."""
        return frame_of(comparison_records(self.model, self.counted.totals))

    def unseen(self) -> "DataFrame":
        """Count, for each predictor that the tree splits on, the cases with a value that training never saw."""
        return frame_of([asdict(each) for each in self.counted.unseen], ["column", "new_values", "new_missing"])

    def gains(
        self, by: str = "node", *, focus: object = None, profits: Mapping[Any, float] | None = None, step: float = 10
    ) -> "DataFrame":
        """Return ``Tree.gains`` for these cases, with the leaves in their training order."""
        return gains_frame(self.model, self.counted.totals, by, focus, profits, step)

    def confusion(self) -> "DataFrame":
        """Return these cases by actual class (rows) and predicted class."""
        return confusion_frame(self.model, self.counted.totals)

    def to_dict(self) -> dict[str, Any]:
        """Return every figure as values that JSON can hold."""
        names = ("n", "risk", "standard_error", "auc", "rmse", "stability_index", "dropped")
        tables = {"unseen": self.counted.unseen, "nodes": comparison_records(self.model, self.counted.totals)}
        return dict(to_json({name: getattr(self, name) for name in names} | tables))

    def __repr__(self) -> str:
        return evaluation_text(self.model, self.counted)
