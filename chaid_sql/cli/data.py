"""Open the data that a command's options name: files, a database, or a dbt model."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from chaid_sql.cli.options import DB_VARIABLE, pairs
from chaid_sql.model.errors import InputError

# The options that ``opened`` reads.
DATA_OPTIONS = ("db", "project_dir", "profiles_dir", "dbt_target", "dialect", "reader")


@dataclass(frozen=True)
class Data:
    """``keywords`` are those that every call on a source takes. ``hints`` come from a dbt model's columns."""

    conn: object
    source: str
    keywords: dict[str, Any]
    hints: Mapping[str, Any] = field(default_factory=dict)


@contextmanager
def opened(source: str, options: Mapping[str, Any], *, writes: bool = False) -> Iterator[Data]:
    db, project_dir, profiles_dir, dbt_target, dialect, reader = map(options.get, DATA_OPTIONS)
    keywords = {"dialect": dialect, "reader": pairs("reader", reader)}
    if project_dir or profiles_dir or dbt_target:
        from chaid_sql.dbt.models import open_model
        from chaid_sql.dbt.project import DbtProject

        if db and db != os.environ.get(DB_VARIABLE):
            raise InputError("A dbt model's connection comes from its profile. Leave --db out.")
        with open_model(DbtProject(project_dir or Path(), profiles_dir, dbt_target), source) as model:
            yield Data(model.conn, model.select, keywords | {"dialect": dialect or model.dialect}, model.hints)
    elif db:
        from chaid_sql.backends.urls import open_url

        with open_url(db, writes=writes) as conn:
            yield Data(conn, source, keywords)
    else:
        yield Data(None, source, keywords)
