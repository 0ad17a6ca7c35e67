"""What every kind of source is asked, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.errors import InputError, unknown_name
from chaid_sql.model.roles import ROLES, choose_predictors, resolve_names
from chaid_sql.model.settings import Settings
from chaid_sql.model.sources import Reading
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Column, Variable
from chaid_sql.sources.labels import entry_for
from chaid_sql.sql import Expr
from chaid_sql.sql.dialects import Dialect
from chaid_sql.sql.relations import Rows


@dataclass(frozen=True)
class OpenSource:
    """A source's rows and columns, usable for as long as the workspace that opened it.

    ``rows.columnar`` says that reading one column costs only that column, and ``is_costly`` that the source is dear to
    run again, as a join is. A column that is not in use may be listed without a type, and is then not in the rows.
    ``notes`` are sentences for the reader of the tree, and ``reading`` is the record of how a file was read.
    """

    rows: Rows
    columns: list[Column]
    is_costly: bool = False
    notes: tuple[str, ...] = ()
    reading: Reading | None = None


@dataclass(frozen=True)
class SourceRequest:
    """A source to open: a ``Location`` for a path, or else whatever the user gave.

    ``options`` are the reader options. For a tree that exists, ``variables`` are its target and predictors by name, and
    ``earlier`` is how its own file of this kind was read. Without ``settings`` every column is wanted. With
    ``is_for_growing`` they must also fit the source.
    """

    source: Any = field(repr=False)
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)
    earlier: Reading | None = None
    variables: Mapping[str, Variable] | None = None
    settings: Settings | None = None
    where: str | None = None
    is_for_growing: bool = False

    def in_use(self, names: Sequence[str]) -> list[str]:
        """Pick the columns that must be read. Settings that cannot fit them are refused here, before the reading."""
        settings = self.settings
        if settings is None:
            return list(names)
        if self.is_for_growing:
            columns = with_unread([], names)
            choose_predictors(resolve_names(settings, columns), columns)
        folded = {name: name.casefold() for name in names}
        predictors = (
            set(folded.values()) if settings.predictors is None else set(map(str.casefold, settings.predictors))
        )
        wanted = predictors - set(map(str.casefold, settings.exclude))
        wanted |= {str(getattr(settings, role)).casefold() for role in (*ROLES, "first") if getattr(settings, role)}
        used = [name for name in names if folded[name] in wanted or self._is_in_where(name)]
        # Rows with no column cannot be counted.
        return used or list(names[:1])

    def only_passes_on(self, name: str) -> bool:
        """Say whether scoring is known to do no more with a column than copy it to the result."""
        if self.settings or self.variables is None:
            return False
        return entry_for(name, self.variables) is None and not self._is_in_where(name)

    def known_labels(self, name: str) -> tuple[str, ...] | None:
        """Return the labels of a column that the tree holds as text. A file must give them as they are."""
        variable = entry_for(name, self.variables or {})
        return tuple(map(str, variable.values)) if variable and variable.value_type is ValueType.TEXT else None

    def _is_in_where(self, name: str) -> bool:
        return name.casefold() in (self.where or "").casefold().replace('""', '"')

    def expected_names(self) -> set[str]:
        """Return names, in lower case, by which a file's header can be told from the rows above it."""
        names = [self.settings.target] if self.settings else []
        return {name.casefold() for name in (*names, *(self.variables or ()))}

    def allow_options(self, *known: str) -> None:
        """Refuse any reader option but these."""
        for name in self.options:
            if not known:
                raise InputError("Reader options apply only to text, Parquet, Excel and statistics files.")
            if name not in known:
                raise unknown_name("reader option", name, known)


class SourceKind(ABC):
    """One kind of source. A new kind is a subclass, listed in ``opening.KINDS``.

    ``name`` is saved with a tree. ``endings`` are those of its files, in lower case.
    """

    name: str
    endings: tuple[str, ...] = ()

    @abstractmethod
    def recognises(self, source: object) -> bool:
        """Say whether a ``Location``, or an object that is no path, is of this kind."""

    @abstractmethod
    def open(self, workspace: Workspace, request: SourceRequest) -> OpenSource:
        """Check the source, and give its rows and columns."""

    def from_clause(self, request: SourceRequest, dialect: Dialect) -> Expr:
        """Return what goes after FROM in exported SQL, which runs with no help from this library."""
        raise InputError(
            f"SQL alone cannot read this {self.name} source. Score it with score(), or give a table's name instead."
        )


def with_unread(columns: Sequence[Column], names: Sequence[str]) -> list[Column]:
    """List a column for each name, in order. Those that were not read have no type."""
    read = {column.name: column for column in columns}
    return [read.get(name) or Column(name, "not read", None) for name in names]
