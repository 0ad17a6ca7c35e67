"""What a call asks for, matched to its source, before any row is counted."""

from dataclasses import dataclass

from chaid_sql.backends.workspace import Workspace
from chaid_sql.binning import kinds
from chaid_sql.binning.queries import ProfileRequest
from chaid_sql.counting.population import cases_of
from chaid_sql.model.roles import choose_predictors, resolve_names
from chaid_sql.model.settings import Settings
from chaid_sql.model.variables import Column, LeftOut, find_column
from chaid_sql.sources.opening import OpenSource
from chaid_sql.targets.columns import TargetColumns


@dataclass(frozen=True)
class Request:
    """``settings`` spell each column as the source does. ``candidates`` are the columns that may be predictors."""

    settings: Settings
    target: Column
    candidates: list[Column]
    unusable: list[LeftOut]
    cases: TargetColumns

    @staticmethod
    def of(workspace: Workspace, opened: OpenSource, settings: Settings) -> "Request":
        settings = resolve_names(settings, opened.columns)
        target = find_column(opened.columns, settings.target)
        candidates, unusable = choose_predictors(settings, opened.columns)
        cases = cases_of(workspace, target.as_variable(), settings, opened.columns)
        return Request(settings, target, candidates, unusable, cases)

    def asks(self) -> list[ProfileRequest]:
        """Say what must be found out about each column, the target first."""
        about_predictors = (kinds.ask_about_predictor(column, self.settings) for column in self.candidates)
        return [ask for ask in (kinds.ask_about_target(self.target, self.settings), *about_predictors) if ask]
