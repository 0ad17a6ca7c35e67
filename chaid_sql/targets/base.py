"""The interface of every kind of target, so that no other package has to ask which kind it has."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from sqlglot import Expr

from chaid_sql.model.cells import CASES, Cells, Totals
from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import Method, Settings
from chaid_sql.model.tree import Costs, Focus
from chaid_sql.model.values import Value
from chaid_sql.model.variables import Kind, Variable
from chaid_sql.sql.expressions import named
from chaid_sql.targets.columns import COUNT, TargetColumns
from chaid_sql.targets.design import Design
from chaid_sql.targets.estimates import RatioSums
from chaid_sql.targets.pairs import PairBounds
from chaid_sql.targets.significance import Outcome
from chaid_sql.targets.tails import Floats

Own = TypeVar("Own", bound=Totals)

# Gives the integer code of a variable's value in a source row.
Encoder = Callable[[Variable], Expr]
# Word a variable's name, and one of its values.
Namer = Callable[[Variable], str]
Labeller = Callable[[Value, Variable], str]


class Shortcut(Enum):
    """How ``splitting`` may get a head start on a nominal predictor."""

    # Merge neighbours in order of response: either just as Kass's rule would, or nearly so.
    EXACT_LINE = auto()
    LINE = auto()
    # Test only the pairs whose bound on p leaves them a chance.
    BOUNDS = auto()


@dataclass(frozen=True)
class Words:
    """What a target's figures are called. ``response`` also names their columns in tables."""

    response: str
    prediction: str
    risk: str
    effect: str
    impurity: str
    # Whether a response is a share, to be shown as a percentage.
    is_share: bool = False
    # The symbol of a test that is not an F test.
    statistic: str = "chi2"


@dataclass(frozen=True)
class Comparison:
    """Two compared groups at a node, the baseline first. ``mix`` plus ``rate`` is its part of the whole change."""

    responses: tuple[float, float]
    cases: tuple[int, int]
    mix: float
    rate: float


@dataclass(frozen=True)
class Target(ABC, Generic[Own]):
    """What a tree explains, with all that depends on its kind: its sums in SQL, its test, its figures and its words.

    Cells have the shape ``(measure, slice, ...)``. A measure is an additive sum, the first of which counts cases. A
    slice is whatever else the target groups by, such as a class. ``training`` holds the totals of a grown tree's
    nodes, and is empty while it grows. ``inner`` is the kind that the column would have without the option that called
    for this one.
    """

    variable: Variable
    settings: Settings
    design: Design = field(default_factory=Design)
    focus: Focus | None = None
    costs: Costs | None = None
    compared: Variable | None = None
    training: tuple[Own, ...] = field(default=(), repr=False)
    inner: "type[AnyTarget] | None" = None

    # What each figure of ``fit`` is called.
    FIT_NAMES: ClassVar[dict[str, str]] = {}
    # The kind that the target's column is read as, if this target needs one kind.
    COLUMN_KIND: ClassVar[Kind | None] = None

    def check(self) -> None:
        """Refuse options that do not suit this kind of target."""
        if self.settings.method in (Method.ID3, Method.C45) and not self.classes:
            raise InputError(
                f"Method {self.settings.method} needs classes, and the target {self.variable.name!r} is "
                f"{self.description}."
            )

    def check_refocusing(self) -> None:
        """Refuse to show a grown tree with another focus, if its splits depend on the one that it has."""
        return

    # Counting

    @property
    def slices(self) -> int:
        """The number of slices."""
        return self.design.slots

    @property
    def is_centred(self) -> bool:
        """Whether the sums are taken about a centre, which should lie near each node's own mean."""
        return False

    @abstractmethod
    def row_values(self, columns: TargetColumns, encode: Encoder) -> dict[str, Expr]:
        """Return the values to compute once from each source row, by the names that the other SQL reads them by."""

    def slice_index(self) -> Expr:
        """Return a row's slice, from its row values."""
        return self.design.slot_index()

    @abstractmethod
    def sums(self, centre: Expr) -> list[Expr]:
        """Return the aggregates of the row values that follow the count of cases."""

    def aggregates(self, centre: Expr) -> list[Expr]:
        """Return every aggregate of a cell, named. ``centre`` is used, perhaps many times, only if ``is_centred``."""
        sums = (named(each, f"chaid_sum{number}") for number, each in enumerate(self.sums(centre)))
        return [named(self.design.count(), COUNT), *sums]

    def cells(self, fetched: Floats) -> Cells:
        """Turn fetched aggregates, of shape ``(aggregate, slice, ...)``, into cells."""
        return fetched

    def strangers(self, cells: Cells) -> int:
        """Count the cases of a class that training never saw. They are in no totals."""
        return 0

    # Growing

    @abstractmethod
    def totals(self, cells: Cells, centre: float = 0.0) -> Own:
        """Summarise cells of shape ``(measure, slice)``, which were summed about ``centre``."""

    def totals_by_group(self, cells: Cells, centre: float = 0.0) -> tuple[Own, ...]:
        """Summarise each group of cells ``(measure, slice, group)``."""
        return tuple(self.totals(cells[:, :, group], centre) for group in range(cells.shape[2]))

    def pooled_totals(self, cells: Cells, centres: Sequence[float]) -> Own:
        """Summarise cells of shape ``(measure, slice, part)``, where each part has a centre of its own."""
        cases = cells[CASES].sum(axis=0)
        centre = float(np.dot(centres, cases) / max(cases.sum(), 1))
        return self.totals(self.recentred(cells, centres, centre).sum(axis=2), centre)

    def recentred(self, cells: Cells, centres: Sequence[float], centre: float) -> Cells:
        """Return cells of shape ``(measure, slice, part)`` as if every part had been summed about ``centre``."""
        return cells

    def centre(self, totals: Own) -> float:
        """Return the centre to sum a node's cases about."""
        return 0.0

    def is_blurred(self, totals: Own, centre: float) -> bool:
        """Say whether sums about ``centre`` lost so many digits that the node must be summed again."""
        return False

    def chosen_focus(self, root: Own) -> Focus:
        """Return the focus that was asked for, or else the one that suits a tree with this root."""
        return 0

    # Splitting. These take cells of shape (measure, slice, group, table), unless they say otherwise.

    @abstractmethod
    def test(self, cells: Cells) -> Outcome:
        """Test whether the groups of each table differ."""

    @abstractmethod
    def effect(self, cells: Cells) -> Floats:
        """Return the strength of each table's association, from 0 to 1."""

    @abstractmethod
    def impurity_decrease(self, cells: Cells, method: Method) -> Floats:
        """Return the criterion by which CART, ID3 or C4.5 would rank each table."""

    @abstractmethod
    def positions(self, cells: Cells) -> Floats:
        """Place the categories of cells ``(measure, slice, category)`` on the line along which they differ most."""

    @abstractmethod
    def ratio_sums(self, cells: Cells) -> RatioSums:
        """Return the sums that give the response as a ratio, with its variance, for cells of any shape."""

    @property
    def test_cost(self) -> float:
        """The work of testing one pair of groups, in units of one class of Pearson's test."""
        return 20 + self.slices * (10 if self.design.is_complex or self.design.has_weight else 1)

    def likeness(self, pairs: Cells) -> Floats:
        """Return the log p by which tables of two groups are judged for merging."""
        return self.test(pairs).log_p

    @property
    def shortcut(self) -> Shortcut | None:
        """The way, if any, to merge many nominal categories without testing every pair."""
        return Shortcut.LINE

    def line(self, cells: Cells) -> Floats:
        """Return the one number that the test is about, for each category of cells ``(measure, slice, category)``."""
        return self.positions(cells)

    def pair_bounds(self, cells: Cells) -> PairBounds:
        """Return what bounds the p of pairs in cells ``(measure, slice, table, group)``."""
        raise NotImplementedError

    @property
    def merges_twins(self) -> bool:
        """Whether two categories whose cells are in proportion always have p = 1, and no others do."""
        return False

    def tallies(self, cells: Cells) -> Floats:
        """Return, along a new first axis, each count that must reach ``min_child``, for cells of any shape."""
        tallies: Floats = cells[CASES].sum(axis=0, keepdims=True)
        return tallies

    def size(self, totals: Own) -> int:
        """Return the least of a node's tallies."""
        return totals.n

    def common_class(self, root: Own) -> int | None:
        """Return the class of nearly all cases, if there is one. The other cases are then rare events."""
        return None

    def class_cases(self, cells: Cells) -> Floats:
        """Return the cases of each class along the first axis, for cells of any shape."""
        cases: Floats = cells[CASES]
        return cases

    @abstractmethod
    def resample(self, totals: Own, generator: np.random.Generator, draws: int) -> Cells:
        """Draw the cells that a group of a grown tree might have in other samples, as ``(measure, slice, draw)``."""

    # Figures

    @property
    def classes(self) -> tuple[Value, ...]:
        """The classes that the tree predicts; none if it predicts a number."""
        return ()

    @property
    def overall(self) -> Own:
        """The training totals of the root."""
        return self.training[0]

    @abstractmethod
    def response(self, totals: Own) -> float:
        """Return the figure that a segment is judged by, such as a rate or a mean; NaN where there is no case."""

    @abstractmethod
    def interval(self, totals: Own) -> tuple[float, float]:
        """Return the 95% confidence interval of the response; NaN where it is not known."""

    @cached_property
    def has_lift(self) -> bool:
        """Whether lifts mean anything. They do not if the overall response is a small balance of gains and losses."""
        overall = self.response(self.overall)
        return overall > 0 and not any(self.response(totals) < -overall for totals in self.training)

    def lift(self, totals: Own) -> float:
        """Return a response as a multiple of the root's, or NaN."""
        return self.response(totals) / self.response(self.overall) if self.has_lift else math.nan

    def effective_base(self, totals: Own) -> float:
        """Return Kish's number of unweighted cases that would be as precise; NaN where it is not known."""
        if not self.settings.weight or not totals.n:
            return totals.n
        squares = self.weight_squares(totals)
        return totals.weight**2 / squares if squares else math.nan

    @abstractmethod
    def weight_squares(self, totals: Own) -> float | None:
        """Return the sum of the squared case weights, which a tree of format 1 lacks."""

    def comparison(self, totals: Own) -> Comparison | None:
        """Return the two groups' figures, if the tree compares groups."""
        return None

    @abstractmethod
    def figures(self, totals: Own) -> dict[str, float]:
        """Return a node's figures beyond its size, response, interval and lift, by column name."""

    def prediction(self, totals: Own) -> Value:
        """Return what scoring gives for a node with these training totals."""
        return self.response(totals)

    def probabilities(self, totals: Own) -> tuple[float, ...]:
        """Return the probability of each of ``classes``."""
        return ()

    def class_weights(self, totals: Own) -> tuple[float, ...]:
        """Return the weight of each of ``classes``."""
        return ()

    def base(self, totals: Own) -> float:
        """Return the amount that the response is a rate of: gain = response x base."""
        return totals.weight

    def gain(self, totals: Own) -> float:
        """Return the amount that a gains table adds up."""
        response = self.response(totals)
        return 0.0 if math.isnan(response) else response * self.base(totals)

    @abstractmethod
    def impurity(self, totals: Own) -> float:
        """Return a figure whose fall from a parent to its children is what the split explains."""

    @abstractmethod
    def loss_sums(self, trained: Own, actual: Own) -> tuple[float, float]:
        """Return the weighted sums of the loss and of its square, if ``actual`` cases are predicted from ``trained``.

        The second is NaN where it is not known.
        """

    def squared_error(self, totals: Own, response: float) -> float:
        """Return the weighted sum of squared errors, were ``response`` given to these cases."""
        raise NotImplementedError

    @abstractmethod
    def fit(self, leaves: Sequence[tuple[Own, Own]]) -> dict[str, float]:
        """Say how well pairs of trained and actual totals agree. The first figure is the headline."""

    @abstractmethod
    def is_sound(self, totals: Totals) -> bool:
        """Say whether totals read from a file could be this target's."""

    # Wording

    @property
    @abstractmethod
    def words(self) -> Words:
        """What the figures are called."""

    @abstractmethod
    def response_name(self, name: Namer, label: Labeller) -> str:
        """Say what the response is of, as in "churned = yes" or "mean spend"."""

    def response_definition(self, name: Namer, label: Labeller) -> str:
        """Say in full what a segment's response is, as in "rate of churned = yes"."""
        return f"rate of {self.response_name(name, label)}" if self.words.is_share else self.response_name(name, label)

    @abstractmethod
    def gain_name(self, name: Namer, label: Labeller) -> str:
        """Say what the gain is, as in "the total spend"."""

    @property
    def description(self) -> str:
        """The kind of target, in a few words."""
        return str(self.variable.kind)

    @property
    def unused_options(self) -> tuple[str, ...]:
        """The options that have no bearing on this kind of target."""
        return ("statistic",)


AnyTarget = Target[Any]
