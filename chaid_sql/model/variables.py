"""Columns as the database describes them, and variables as the tree uses them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from chaid_sql.model.errors import InputError, unknown_name
from chaid_sql.model.values import Value, ValueType


class Kind(StrEnum):
    NOMINAL = "nominal"
    ORDINAL = "ordinal"
    CONTINUOUS = "continuous"


# Pairs of a stored code and the words that people see for it.
ValueLabels = tuple[tuple[Value, str], ...]


@dataclass(frozen=True)
class Column:
    """A column of a source.

    ``value_type`` is None where a tree cannot use it (nested, binary). ``cast`` says that the engine's own type must
    be cast to the plain one before comparing (float32, ENUM, nanoseconds). ``order`` holds an ENUM's labels.

    The other fields come from a statistics file or from the user's options. ``label`` and ``value_labels`` are words
    for people, and ``missing_codes`` the stored values that mean missing. ``declared_kind`` is a file's measurement
    level, which the user's ``kinds`` override. ``is_row_label`` marks the unnamed index that R and pandas write.
    """

    name: str
    type_name: str
    value_type: ValueType | None
    cast: bool = False
    order: tuple[Value, ...] | None = None
    label: str | None = None
    value_labels: ValueLabels = ()
    missing_codes: tuple[Value, ...] = ()
    declared_kind: Kind | None = None
    is_row_label: bool = False

    def as_variable(self) -> "Variable":
        """Start a variable from this column. Text is cast, so that no collation can merge its values."""
        if self.value_type is None:
            raise InputError(f"Column {self.name!r} is of type {self.type_name}, which a tree cannot use.")
        return Variable(
            self.name,
            self.value_type,
            cast=self.cast or self.value_type is ValueType.TEXT,
            label=self.label,
            value_labels=self.value_labels,
            missing_codes=self.missing_codes,
        )


def find_column(columns: Sequence[Column], name: str) -> Column:
    """Return the column of that name, or the only one that differs from it in case alone."""
    found = [column for column in columns if column.name == name]
    found = found or [column for column in columns if column.name.casefold() == str(name).casefold()]
    if len(found) != 1:
        raise unknown_name("column", name, (column.name for column in columns))
    return found[0]


@dataclass(frozen=True)
class Variable:
    """A column with its categories, each of which has an integer code.

    ``values`` are the categories in order. For a continuous predictor they are breaks: bin ``i`` is
    ``(values[i-1], values[i]]``, and the outer bins are open-ended. The pooled rest, then missing, take the last
    codes. ``custom_order`` says that an ordinal variable's order is not that of its values under ``<=``.

    ``label`` and ``value_labels`` are shown to people, while SQL uses ``name`` and the stored values. A value among
    ``missing_codes`` is treated as NULL wherever the column is read.
    """

    name: str
    value_type: ValueType
    cast: bool = False
    kind: Kind = Kind.NOMINAL
    values: tuple[Value, ...] = ()
    pooled: bool = False
    has_missing: bool = False
    custom_order: bool = False
    label: str | None = None
    value_labels: ValueLabels = ()
    missing_codes: tuple[Value, ...] = ()

    @property
    def display_name(self) -> str:
        """The name that people see: the label, or else the column's name."""
        return self.label or self.name

    def label_of(self, value: object) -> str | None:
        """Return the words for a stored value, or None if it has none."""
        return next((words for code, words in self.value_labels if code == value), None)

    @property
    def size(self) -> int:
        """The number of codes."""
        return len(self.values) + (self.kind is Kind.CONTINUOUS) + self.pooled + self.has_missing

    @property
    def is_ordered(self) -> bool:
        return self.kind is not Kind.NOMINAL

    @property
    def has_thresholds(self) -> bool:
        """Whether its splits are intervals rather than lists of values."""
        return self.is_ordered and not self.custom_order

    def code_of(self, value: object) -> int:
        """Return the code of a category, which may be given as text or by its label."""
        for code, each in enumerate(self.values):
            if each == value or str(each) == str(value):
                return code
        labelled = [code for code, each in enumerate(self.values) if self.label_of(each) == str(value)]
        if len(labelled) == 1:
            return labelled[0]
        try:
            return self.values.index(self.value_type.convert(value))
        except ValueError:
            raise unknown_name(f"value of {self.name!r} equal to", value, self.values) from None


@dataclass(frozen=True)
class LeftOut:
    """A column that the tree did not consider, and why."""

    column: str
    reason: str
