"""The options that decide how a tree grows. They are saved with the tree."""

from collections.abc import Iterable, Mapping
from dataclasses import MISSING, dataclass, replace
from enum import StrEnum
from typing import Any, Literal

from chaid_sql.model import checks, limits
from chaid_sql.model.checks import ByColumn, Number, OneOf
from chaid_sql.model.checks import choice as choice
from chaid_sql.model.checks import number_within as number_within
from chaid_sql.model.errors import InputError, unknown_name
from chaid_sql.model.options import Topic, checked, option, options_of
from chaid_sql.model.presets import Preset, Rules
from chaid_sql.model.values import Value
from chaid_sql.model.variables import Kind

DEFAULT_BINS = 10


class Method(StrEnum):
    """The algorithm that chooses the splits."""

    CHAID = "chaid"
    EXHAUSTIVE = "exhaustive"
    CART = "cart"
    ID3 = "id3"
    C45 = "c45"

    @property
    def is_chaid(self) -> bool:
        return self in (Method.CHAID, Method.EXHAUSTIVE)


class Statistic(StrEnum):
    """The form of the chi-square test."""

    PEARSON = "pearson"
    LIKELIHOOD_RATIO = "likelihood_ratio"


def _column(topic: Topic, help: str, default: Any = None) -> Any:
    return option(topic, checks.text, help, default=default, names_columns=True)


def _by_column(topic: Topic, each: checks.Check, holds: str, help: str, unset: str) -> Any:
    return option(topic, ByColumn(each, holds), help, default={}, unset=unset, names_columns=True)


_PROBABILITY, _CASES = Number(0, 1), Number(0, 1e18)


@dataclass(frozen=True)
class Settings:
    """The checked options that shape a tree, and the ``rules`` that its preset decided."""

    target: str = _column(Topic.COLUMNS, "The column to explain.", MISSING)
    predictors: tuple[str, ...] | None = option(
        Topic.COLUMNS,
        checks.column_names,
        "The columns to try. The first listed wins a tie.",
        unset="every other usable column",
        names_columns=True,
    )
    exclude: tuple[str, ...] = option(
        Topic.COLUMNS, checks.column_names, "Columns not to try.", default=(), names_columns=True
    )
    kinds: dict[str, Kind | tuple[Value, ...]] = _by_column(
        Topic.COLUMNS,
        checks.kind_or_order,
        "kinds",
        "For a predictor or the target: `nominal`, `ordinal`, `continuous`, or a list of its values in order.",
        unset="inferred",
    )
    bins: int | dict[str, int | tuple[Value, ...]] = option(
        Topic.COLUMNS,
        checks.bins,
        "How many bins a continuous predictor gets. By column, give a count or a list of breaks.",
        default=DEFAULT_BINS,
        names_columns=True,
    )
    max_categories: int = option(
        Topic.COLUMNS,
        Number(1, limits.MAX_CATEGORIES, whole=True),
        "How many values a nominal predictor keeps. The rarer ones become one category.",
        default=256,
    )
    first: str | None = _column(Topic.COLUMNS, "The predictor to split the root on, significant or not.")

    missing: dict[str, tuple[Value, ...]] = _by_column(
        Topic.LABELS, checks.missing_codes, "codes", "By column, the values that mean missing.", "the file's own"
    )
    labels: dict[str, str] = _by_column(
        Topic.LABELS, checks.text, "labels", "By column, the words to show in place of its name.", "the file's own"
    )
    value_labels: dict[str, tuple[tuple[Value, str], ...]] = _by_column(
        Topic.LABELS, checks.labelled_values, "labels", "By column, the words to show for each code.", "the file's own"
    )

    where: str | None = option(Topic.CASES, checks.text, "A condition that rows must meet, in the engine's own SQL.")
    frequency: str | None = _column(Topic.CASES, "A column that says how many cases each row stands for.")
    weight: str | None = _column(Topic.CASES, "A column of case weights, such as a survey's.")
    cluster: str | None = _column(Topic.CASES, "The sampling unit, such as a customer who has many rows.")
    strata: str | None = _column(Topic.CASES, "The strata within which a survey drew its units.")
    sample: float | None = option(
        Topic.CASES,
        checks.share_or_rows,
        "Choose the splits on this many rows, or this share of them. Sizes and rates still come from all rows.",
    )

    by: str | None = _column(Topic.QUESTIONS, "Give each value of this column a branch, grown as a tree of its own.")
    compare: str | None = _column(Topic.QUESTIONS, "A column of two groups. Segments show where their gap differs.")
    baseline: Value | None = option(Topic.QUESTIONS, checks.stored_value, "The compared group to measure from.")
    per: str | None = _column(Topic.QUESTIONS, "The denominator of a ratio, such as the years in claims per year.")

    preset: Preset | None = option(
        Topic.TESTS,
        OneOf(Preset),
        "`spss` or `modeler`: follow that program's rules and defaults. An option given beside it wins.",
    )
    method: Method = option(
        Topic.TESTS, OneOf(Method), "`chaid`, `exhaustive`, or to compare `cart`, `id3` or `c45`.", default=Method.CHAID
    )
    statistic: Statistic = option(
        Topic.TESTS,
        OneOf(Statistic),
        "The test for a nominal target: `pearson` or `likelihood_ratio`.",
        default=Statistic.PEARSON,
    )
    alpha_merge: float = option(
        Topic.TESTS, _PROBABILITY, "Categories merge while the p of their difference is above this.", default=0.05
    )
    alpha_split: float = option(
        Topic.TESTS, _PROBABILITY, "A node splits if the adjusted p is at most this.", default=0.05
    )
    alpha_resplit: float | None = option(Topic.TESTS, _PROBABILITY, "Merged groups may split again at this level.")
    bonferroni: bool | Literal["all"] = option(
        Topic.TESTS,
        checks.switch_or_all,
        "Adjust p for the number of possible groupings. `all` adjusts for the number of predictors too.",
        default=True,
    )

    max_depth: int = option(
        Topic.SIZE, Number(0, limits.MAX_DEPTH, whole=True), "The most levels below the root.", default=3
    )
    min_parent: float | None = option(
        Topic.SIZE,
        _CASES,
        "The cases that a node needs to split. A number under 1 is a share of all cases.",
        unset="the larger of 100 and 2%",
    )
    min_child: float | None = option(
        Topic.SIZE,
        _CASES,
        "The cases that each child needs. A number under 1 is a share of all cases.",
        unset="the larger of 50 and 1%, or less for a group that holds much of a rare target",
    )
    max_children: int | None = option(
        Topic.SIZE, Number(2, limits.MAX_CATEGORIES, whole=True), "The most branches of one split."
    )
    min_effect: float = option(
        Topic.SIZE, Number(0, 1), "The least effect (Cramér's V, or eta) that is worth a split.", default=0.0
    )
    complexity: float = option(
        Topic.SIZE, Number(0, 1e300), "Prune at this cost for each leaf, as CART does.", default=0.0
    )
    confidence: float = option(Topic.SIZE, Number(0, 0.5), "The level of C4.5's pruning. 0 turns it off.", default=0.25)

    holdout: float | str | None = option(
        Topic.VALIDATION,
        checks.share_or_column,
        "The share of the rows to test on, or a column that is true for those rows.",
        names_columns=True,
    )
    folds: int | None = option(
        Topic.VALIDATION, Number(2, limits.MAX_FOLDS, whole=True), "Cross-validate in this many folds."
    )
    key: str | None = _column(Topic.VALIDATION, "The column by which rows are drawn for a holdout or a fold.")
    seed: int = option(
        Topic.VALIDATION, Number(0, 2**31 - 1, whole=True), "Another seed gives another draw of rows.", default=0
    )

    rules: Rules = Rules()

    @staticmethod
    def from_options(options: Mapping[str, Any], others: Iterable[str] = ()) -> "Settings":
        """Check options as a user gives them. ``others`` are the names of options that are checked elsewhere."""
        known = [*options_of(Settings), *others]
        for name in options:
            if name not in known:
                raise unknown_name("option", name, known)
        given = checked(Settings, options)
        if "target" not in given:
            raise InputError("Name the column to explain with target=.")
        if "preset" in given:
            given = given["preset"].defaults(is_chaid=given.get("method", Method.CHAID).is_chaid) | given
        return Settings(**given)

    def updated(self, options: Mapping[str, Any]) -> "Settings":
        """Return these settings with some options changed, after checking them. None leaves one as it is."""
        return replace(self, **checked(Settings, options))

    def options(self) -> dict[str, Any]:
        """Return the options by name, in the form in which ``grow`` takes them."""
        values = {name: getattr(self, name) for name in options_of(Settings)}
        return values | {"value_labels": {column: dict(pairs) for column, pairs in self.value_labels.items()}}

    def size_limits(self, cases: float) -> tuple[float, float]:
        """Return the fewest cases for a parent and for a child, in a tree of that many cases."""
        return _in_cases(self.min_parent, cases, 100, 0.02), _in_cases(self.min_child, cases, 50, 0.01)

    def bins_for(self, column: str) -> int | tuple[Value, ...]:
        """Return a column's number of bins, or its breaks."""
        if isinstance(self.bins, int):
            return self.bins
        default: int = self.preset.defaults(is_chaid=self.method.is_chaid)["bins"] if self.preset else DEFAULT_BINS
        return self.bins.get(column, default)


COLUMN_OPTIONS = tuple(name for name, each in options_of(Settings).items() if each.names_columns)


def _in_cases(given: float | None, cases: float, least: int, share: float) -> float:
    if given is None:
        size = max(least, share * cases)
    elif given < 1:
        size = given * cases
    else:
        size = given
    return round(size, 6)  # so that 7% of 100 is 7, not a hair more
