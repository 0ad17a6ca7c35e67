"""What a tree says without a database: its tables, its predictions for a frame, and its exports."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chaid_sql.analysis import records
from chaid_sql.analysis.importance import importance, likely_leaks
from chaid_sql.analysis.risk import ByNode, holdout_totals, training_totals
from chaid_sql.analysis.wording import kind_text
from chaid_sql.api.frames import confusion_frame, focused, frame_of, gains_frame, predictions
from chaid_sql.export import saved, statements
from chaid_sql.model.checks import number_within
from chaid_sql.model.errors import InputError, unknown_name
from chaid_sql.model.files import PathLike, write_text
from chaid_sql.model.tree import Dropped, TreeModel
from chaid_sql.report.text import tree_text

if TYPE_CHECKING:
    from pandas import DataFrame

    from chaid_sql.api.evaluation import Evaluation


class TreeViews:
    """The read-only half of ``Tree``. ``dialect`` is the one that SQL is written in unless another is asked for."""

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
        """How many rows were dropped: ``missing_target`` and ``no_weight``."""
        return self.model.dropped

    @property
    def likely_leaks(self) -> list[str]:
        """The predictors that alone all but decide the target."""
        return [candidate.column for candidate in likely_leaks(self.model)]

    def nodes(self) -> "DataFrame":
        """Return a row a node, breadth-first."""
        return frame_of(records.node_records(self.model))

    def candidates(self, node: int = 0) -> "DataFrame":
        """Return each predictor's best grouping at a node, the strongest first. Empty where no split was tried."""
        rows = records.candidate_records(self.model, self.model.node(node))
        return frame_of(rows, None if rows else ["predictor", "groups", *records.TEST_COLUMNS, "chosen"])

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
        """Return a row a segment, by falling rate or mean, in words and as a WHERE clause.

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
        """Return the mean loss and its standard error: in training, and on any holdout and cross-validation."""
        return frame_of(records.risk_records(self.model))

    def confusion(self, sample: str = "training") -> "DataFrame":
        """Return cases by actual class (rows) and predicted class, on training or ``"holdout"``."""
        return confusion_frame(self.model, self._totals(sample))

    def importance(self) -> "DataFrame":
        """Return each predictor's share of the tree's whole fall in Gini index or variance."""
        return frame_of(importance(self.model), ["predictor", "importance", "splits"])

    def predict(self, frame: Any) -> "DataFrame":
        """Return the columns that ``to_sql`` adds, for each row of a pandas, Polars or Arrow frame, in its order."""
        return predictions(self.model, frame)

    def to_sql(self, source: PathLike, dialect: str | None = None) -> str:
        """Return a SELECT of the source's columns, ``chaid_node``, ``chaid_prediction`` and the probabilities."""
        return statements.select_sql(self.model, source, dialect or self.dialect)

    def to_case(self, output: str = "node", dialect: str | None = None) -> str:
        """Return the bare CASE expression for one scored column, such as ``"node"`` or ``"prediction"``."""
        return statements.case_sql(self.model, output, dialect or self.dialect)

    def to_json(self) -> str:
        """Return the text that ``save`` writes."""
        return saved.dumps(self.model)

    def save(self, path: PathLike) -> None:
        """Write versioned JSON. If that fails, a file already at ``path`` is left as it was."""
        write_text(path, self.to_json())

    def to_pmml(self, path: PathLike | None = None) -> str:
        """Return the tree as PMML, and write it to ``path`` if one is given."""
        from chaid_sql.export.pmml import pmml

        return _written(pmml(self.model), path)

    def to_svg(self, path: PathLike | None = None, *, direction: str = "right") -> str:
        """Return a picture of the tree that grows ``"right"`` or ``"down"``, and write it to ``path`` if given."""
        from chaid_sql.report.picture import svg

        return _written(svg(self.model, direction), path)

    def to_dot(self, path: PathLike | None = None, *, direction: str = "right") -> str:
        """Return the tree in Graphviz's language, and write it to ``path`` if one is given."""
        from chaid_sql.report.diagrams import dot

        return _written(dot(self.model, direction), path)

    def to_mermaid(self, path: PathLike | None = None, *, direction: str = "right") -> str:
        """Return the tree as a Mermaid flowchart, and write it to ``path`` if one is given."""
        from chaid_sql.report.diagrams import mermaid

        return _written(mermaid(self.model, direction), path)

    def to_html(
        self,
        path: PathLike | None = None,
        *,
        title: str | None = None,
        test: "Evaluation | None" = None,
        focus: object = None,
        dialect: str | None = None,
    ) -> str:
        """Return a report that works offline, and write it to ``path`` if one is given.

        It sets ``test``, or else any holdout, beside the training figures. It opens on the class ``focus``.
        """
        from chaid_sql.report.page import html

        model = focused(self.model, focus)
        return _written(html(model, title=title, test=self._test_totals(test), dialect=dialect or self.dialect), path)

    def to_frame(self) -> "DataFrame":
        """Return the saved tree as a small table, which one dbt Python model can hand to the next."""
        from chaid_sql.dbt.writing import tree_as_frame

        return tree_as_frame(self.model)

    def to_dbt(
        self,
        project: PathLike,
        name: str,
        *,
        ref: str | None = None,
        source: str | None = None,
        dialect: str | None = None,
        profiles_dir: PathLike | None = None,
        dbt_target: str | None = None,
        max_drift: float = 0.1,
    ) -> list[Path]:
        """Write a scoring model called ``name``, with its macro, seed and tests, into a dbt project.

        Say what to score with ``ref="orders"`` or ``source="shop.orders"``. The dialect is that of the profile's
        adapter. ``max_drift`` is the stability index above which a test warns. Returns the files written.
        """
        from chaid_sql.dbt.writing import write_to_project

        return write_to_project(self.model, project, name, ref, source, dialect, profiles_dir, dbt_target, max_drift)

    def _totals(self, sample: str) -> ByNode:
        if sample not in ("training", "holdout"):
            raise unknown_name("sample", sample, ["training", "holdout"])
        totals = training_totals(self.model) if sample == "training" else holdout_totals(self.model)
        if totals is None:
            raise InputError("This tree has no holdout. Grow it with holdout=, or evaluate it on another source.")
        return totals

    def _test_totals(self, test: "Evaluation | None") -> ByNode | None:
        return self._totals_of(test) if test else holdout_totals(self.model)

    def _totals_of(self, evaluation: "Evaluation") -> ByNode:
        if [node.split for node in evaluation.model.nodes] != [node.split for node in self.model.nodes]:
            raise InputError("That evaluation is of another tree. Evaluate this one first.")
        return evaluation.counted.totals


def _written(text: str, path: PathLike | None) -> str:
    if path is not None:
        write_text(path, text)
    return text
