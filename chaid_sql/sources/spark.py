"""A Spark DataFrame, which stays in Spark as a temporary view."""

from dataclasses import replace

from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.frames import library_of
from chaid_sql.sources.base import OpenSource, SourceRequest
from chaid_sql.sources.tables import Tables


class SparkFrames(Tables):
    name = "Spark DataFrame"

    def recognises(self, source: object) -> bool:
        return "pyspark" in library_of(source) and hasattr(type(source), "createTempView")

    def open(self, workspace: Workspace, request: SourceRequest) -> OpenSource:
        return super().open(workspace, replace(request, source=workspace.engine.register(request.source)))
