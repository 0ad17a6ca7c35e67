"""What a tree asks of a database without changing itself."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from chaid_sql.analysis import groups, stability
from chaid_sql.api.evaluation import Evaluation
from chaid_sql.api.exports import TreeExports
from chaid_sql.api.frames import frame_of
from chaid_sql.api.keywords import EditKeywords, ReadKeywords, refuse_others, spelled_out
from chaid_sql.api.origin import Origin
from chaid_sql.api.progress import watched
from chaid_sql.api.session import Session, open_session, visiting
from chaid_sql.growing import edit
from chaid_sql.growing.resampling import winners_from_rows
from chaid_sql.model.errors import InputError
from chaid_sql.model.files import PathLike
from chaid_sql.scoring.monitor import evaluate
from chaid_sql.scoring.score import score

if TYPE_CHECKING:
    from pandas import DataFrame


class TreeQueries(TreeExports):
    """The methods of ``Tree`` that read a source and leave the tree as it is."""

    _origin: Origin

    @spelled_out(ReadKeywords)
    def score(
        self, conn: object, source: object, into: PathLike, *, replace: bool = False, **options: Unpack[ReadKeywords]
    ) -> int:
        """Write the source's rows, scored as by ``to_sql``, to the table ``into``, and return how many there are.

        On DuckDB, ``into`` may be a Parquet or CSV path. What is already there stays unless ``replace`` is true.
        """
        if not isinstance(into, str | os.PathLike):
            raise InputError(f"into must be a table's name or a path, not {type(into).__name__}.")
        refuse_others(options, ReadKeywords, "score")
        origin = self._origin.elsewhere(conn, source, options)
        with watched(origin, writes=True) as workspace:
            return score(workspace, self.model, os.fspath(into), where=origin.where, replace=replace)

    @spelled_out(ReadKeywords)
    def evaluate(self, conn: object, source: object, **options: Unpack[ReadKeywords]) -> Evaluation:
        """Measure the tree on another source, in the database. Without the target, that gives the drift alone."""
        refuse_others(options, ReadKeywords, "evaluate")
        origin = self._origin.elsewhere(conn, source, options)
        with watched(origin) as workspace:
            counted = evaluate(workspace, self.model, origin.where)
        return Evaluation(self.model, counted, workspace.engine.queries)

    @spelled_out(ReadKeywords)
    def session(
        self, conn: object = None, source: object = None, **options: Unpack[ReadKeywords]
    ) -> AbstractContextManager[Session]:
        """Hold the tree's source open for the length of a ``with`` block, so that the edits in it are quick."""
        refuse_others(options, ReadKeywords, "session")
        return open_session(self.model, self._origin.again(conn, source, options))

    @spelled_out(EditKeywords)
    def groups(
        self, node: int = 0, conn: object = None, *, source: object = None, **options: Unpack[EditKeywords]
    ) -> "DataFrame":
        """Return every predictor's merged groups at a node, with their sizes, rates and information values.

        The tree keeps these for the nodes that it tried to split. For another node, or with any keyword, the source is
        read as for ``grow_from``.
        """
        model, chosen = self.model, self.model.node(node)
        refuse_others(options, EditKeywords, "groups")
        found = None if _any_given(source, options) else groups.kept_groups(model, chosen)
        if found is None:
            settings = model.settings.updated(options)
            with visiting(self._origin, conn, source, options) as visit:
                settings = replace(settings, where=visit.origin.where)
                found = edit.groups_at(visit.rows_of(model, chosen), model, chosen, settings)
        records = groups.group_records(model, chosen, found)
        return frame_of(records, None if records else groups.group_columns(model))

    @spelled_out(ReadKeywords)
    def stability(self, conn: object = None, *, source: object = None, **options: Unpack[ReadKeywords]) -> "DataFrame":
        """Return, for each split, how often its predictor would win again under resampling, and its closest rivals.

        With no argument it resamples the groups that the tree kept, and needs no database. Given a connection or a
        source, it resamples the rows, which also allows for predictors that move together.
        """
        refuse_others(options, ReadKeywords, "stability")
        if conn is None and not _any_given(source, options):
            winners = stability.winners_from_kept_groups(self.model)
        else:
            with visiting(self._origin, conn, source, options) as visit:
                winners = winners_from_rows(visit.workspace, self.model, visit.origin.where)
        return frame_of(stability.stability_records(self.model, winners), list(stability.STABILITY_COLUMNS))


def _any_given(source: object, options: Mapping[str, Any]) -> bool:
    return source is not None or any(value is not None for name, value in options.items() if name != "progress")
