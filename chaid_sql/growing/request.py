"""What a call asks for, matched to its source, before any row is counted."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from chaid_sql.backends.workspace import Workspace
from chaid_sql.binning import kinds
from chaid_sql.binning.profiler import ColumnProfile
from chaid_sql.binning.queries import ProfileRequest
from chaid_sql.model.errors import InputError
from chaid_sql.model.limits import MAX_CATEGORIES
from chaid_sql.model.roles import choose_predictors, resolve_names
from chaid_sql.model.settings import Settings
from chaid_sql.model.variables import Column, Kind, LeftOut, Variable, find_column
from chaid_sql.sources.opening import OpenSource
from chaid_sql.targets.census import cases_of
from chaid_sql.targets.columns import TargetColumns


@dataclass(frozen=True)
class Variables:
    """A request's columns, once their kinds and categories are known."""

    target: Variable
    predictors: tuple[Variable, ...]
    left_out: tuple[LeftOut, ...]


@dataclass(frozen=True)
class Request:
    """The columns of a call. ``settings`` spell each as the source does.

    ``candidates`` are the columns that may be predictors, with that of ``by`` first.
    """

    settings: Settings
    target: Column
    candidates: list[Column]
    unusable: list[LeftOut]
    cases: TargetColumns

    @staticmethod
    def of(workspace: Workspace, opened: OpenSource, settings: Settings) -> "Request":
        """Match the settings to a source's columns."""
        settings = resolve_names(settings, opened.columns)
        target = find_column(opened.columns, settings.target)
        candidates, unusable = choose_predictors(settings, opened.columns)
        if settings.by is not None:
            candidates.insert(0, find_column(opened.columns, settings.by))
        cases = cases_of(workspace, target.as_variable(), settings, opened.columns)
        return Request(settings, target, candidates, unusable, cases)

    def asks(self) -> list[ProfileRequest]:
        """Say what must be found out about each column, the target first."""
        about_predictors = (kinds.ask_about_predictor(each, self._settings_for(each)) for each in self.candidates)
        return [ask for ask in (kinds.ask_about_target(self.target, self.settings), *about_predictors) if ask]

    def variables(self, profiles: Mapping[str, ColumnProfile]) -> Variables:
        """Make the variables from their profiles, once sure that the settings suit them."""
        settings = self.settings
        target = kinds.target_variable(self.target, settings, profiles.get(settings.target))
        described = [self._predictor(column, profiles.get(column.name)) for column in self.candidates]
        predictors = tuple(each for each in described if isinstance(each, Variable))
        left_out = (*self.unusable, *(each for each in described if isinstance(each, LeftOut)))
        if settings.first and settings.first not in (each.name for each in predictors):
            reasons = {each.column: each.reason for each in left_out}
            reason = reasons.get(settings.first, "not among the predictors")
            raise InputError(f"Cannot split first on {settings.first!r}: {reason}.")
        return Variables(target, predictors, left_out)

    def _predictor(self, column: Column, profile: ColumnProfile | None) -> Variable | LeftOut:
        if not self._lists_every_value(column):
            return kinds.predictor_variable(column, self.settings, profile)
        if profile and profile.verdict:
            raise InputError(
                f"by={column.name!r} would make over {MAX_CATEGORIES:,} branches. Group its values first, "
                "or if it is a number or a date, give it breaks with bins=."
            )
        variable = kinds.predictor_variable(column, self._settings_for(column), profile)
        return replace(variable, kind=Kind.NOMINAL, custom_order=False) if isinstance(variable, Variable) else variable

    def _settings_for(self, column: Column) -> Settings:
        """Profile the column of ``by`` as a scale, since that keeps all its values, however few cases they have."""
        if not self._lists_every_value(column):
            return self.settings
        declared = self.settings.kinds.get(column.name)
        return replace(self.settings, kinds={column.name: declared if isinstance(declared, tuple) else Kind.ORDINAL})

    def _lists_every_value(self, column: Column) -> bool:
        """Say whether this is the column of ``by``, unless the user asked for it in bins."""
        settings = self.settings
        has_own_bins = isinstance(settings.bins, dict) and column.name in settings.bins
        return (
            column.name == settings.by and not has_own_bins and settings.kinds.get(column.name) is not Kind.CONTINUOUS
        )
