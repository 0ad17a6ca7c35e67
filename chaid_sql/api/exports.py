"""The forms in which a tree leaves Python: SQL, a saved file, pictures, reports and dbt's files."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, AnyStr

from chaid_sql.analysis.risk import ByNode, holdout_totals
from chaid_sql.api.evaluation import Evaluation, target_totals
from chaid_sql.api.frames import focused
from chaid_sql.api.tables import TreeTables
from chaid_sql.export import saved, statements
from chaid_sql.model import checks
from chaid_sql.model.errors import needing_extra
from chaid_sql.model.files import PathLike, write_bytes, write_text

if TYPE_CHECKING:
    from pandas import DataFrame


class TreeExports(TreeTables):
    """The exports of ``Tree``. None needs a database."""

    def to_sql(self, source: PathLike, dialect: str | None = None, *, reader: Mapping[str, Any] | None = None) -> str:
        """Return a SELECT of the source's columns, ``chaid_node``, ``chaid_prediction`` and the probabilities.

        For DuckDB the source may be a path. It is read as the tree's own file was, with any ``reader`` options on top.
        """
        reader = None if reader is None else checks.mapping("reader", reader)
        return statements.select_sql(self.model, source, dialect or self.dialect, reader=reader)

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
        test: Evaluation | None = None,
        focus: object = None,
        dialect: str | None = None,
    ) -> str:
        """Return a report that works offline, and write it to ``path`` if one is given.

        It sets ``test``, or else any holdout, beside the training figures. It opens on the class ``focus``.
        """
        from chaid_sql.report.page import html

        model = focused(self.model, focus)
        return _written(html(model, title=title, test=self._test_totals(test), dialect=dialect or self.dialect), path)

    def to_pptx(
        self, path: PathLike | None = None, *, title: str | None = None, test: Evaluation | None = None
    ) -> bytes:
        """Return a PowerPoint deck of the summary, tree, segments and gains, and write it to ``path`` if given."""
        with needing_extra("office", "Writing a deck"):
            from chaid_sql.office.deck import deck

        return _written(deck(self.model, title=title, test=self._test_totals(test)), path)

    def to_xlsx(
        self,
        path: PathLike | None = None,
        *,
        title: str | None = None,
        test: Evaluation | None = None,
        dialect: str | None = None,
    ) -> bytes:
        """Return an Excel workbook with a sheet for each table, and write it to ``path`` if one is given."""
        with needing_extra("office", "Writing a workbook"):
            from chaid_sql.office.workbook import workbook

        content = workbook(self.model, title=title, test=self._test_totals(test), dialect=dialect or self.dialect)
        return _written(content, path)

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

    def _test_totals(self, test: Evaluation | None) -> ByNode | None:
        return holdout_totals(self.model) if test is None else target_totals(test, self.model)


def _written(content: AnyStr, path: PathLike | None) -> AnyStr:
    if path is not None and isinstance(content, bytes):
        write_bytes(path, content)
    if path is not None and isinstance(content, str):
        write_text(path, content)
    return content
