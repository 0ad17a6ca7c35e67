"""What a call asks for, matched to its source, before any row is counted."""

from dataclasses import dataclass

from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.roles import ROLES, choose_predictors, resolve_names
from chaid_sql.model.settings import Settings
from chaid_sql.model.variables import Column, LeftOut, find_column
from chaid_sql.sources.opening import OpenSource
from chaid_sql.targets.census import cases_of
from chaid_sql.targets.columns import TargetColumns


@dataclass(frozen=True)
class Request:
    """The columns of a call. ``settings`` spell each as the source does, and ``candidates`` may be predictors."""

    settings: Settings
    target: Column
    by: Column | None
    candidates: list[Column]
    unusable: list[LeftOut]
    cases: TargetColumns

    @staticmethod
    def of(workspace: Workspace, opened: OpenSource, settings: Settings) -> "Request":
        """Match the settings to a source's columns."""
        settings = resolve_names(settings, opened.columns)
        target = find_column(opened.columns, settings.target)
        by = None if settings.by is None else find_column(opened.columns, settings.by)
        candidates, unusable = choose_predictors(settings, opened.columns)
        cases = cases_of(workspace, target.as_variable(), settings, opened.columns)
        return Request(settings, target, by, candidates, unusable, cases)

    @property
    def names(self) -> list[str]:
        """The names of all the columns that growing reads."""
        in_roles = [name for role in ROLES if isinstance(name := getattr(self.settings, role), str)]
        return list(dict.fromkeys([*in_roles, *(column.name for column in self.candidates)]))
