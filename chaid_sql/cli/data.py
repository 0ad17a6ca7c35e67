"""Open the data that a command's flags name: files, a database, or a dbt model."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from chaid_sql.cli.flags import DBT_CONNECTION, keywords_of
from chaid_sql.cli.options import DB_VARIABLE
from chaid_sql.model.errors import InputError


@dataclass(frozen=True)
class Data:
    """An open connection and a source on it, with the library's ``keywords`` that the flags gave.

    ``hints`` come from a dbt model's columns.
    """

    conn: object
    source: str
    keywords: dict[str, Any]
    hints: Mapping[str, Any] = field(default_factory=dict)

    def growing_keywords(self) -> dict[str, Any]:
        """Return the keywords for ``grow``, with what the hints add."""
        keywords = self.keywords
        if self.hints:
            from chaid_sql.dbt.writing import with_hints

            keywords = with_hints(keywords, self.hints)
        if not keywords.get("target"):
            raise InputError("Name the column to explain with --target.")
        return keywords


@contextmanager
def opened(source: str, flags: Mapping[str, Any], *, writes: bool = False) -> Iterator[Data]:
    keywords, db = keywords_of(flags), flags.get("db")
    if any(flags.get(name) for name in DBT_CONNECTION):
        from chaid_sql.dbt.models import open_model
        from chaid_sql.dbt.project import DbtProject

        if db and db != os.environ.get(DB_VARIABLE):
            raise InputError("A dbt model's connection comes from its profile. Leave --db out.")
        project = DbtProject(flags["project_dir"] or Path(), flags["profiles_dir"], flags["dbt_target"])
        with open_model(project, source) as model:
            yield Data(model.conn, model.select, {"dialect": model.dialect} | keywords, model.hints)
    elif db:
        from chaid_sql.backends.urls import open_url

        with open_url(db, writes=writes) as conn:
            yield Data(conn, source, keywords)
    else:
        yield Data(None, source, keywords)
