"""A grown tree as plain data. It knows no learner and no database."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from numbers import Integral

from chaid_sql.model.cells import Totals
from chaid_sql.model.errors import InputError
from chaid_sql.model.settings import Settings
from chaid_sql.model.sources import Reading
from chaid_sql.model.splits import Condition, Split
from chaid_sql.model.variables import LeftOut, Variable

# Rows are actual classes and columns predicted ones.
Costs = tuple[tuple[float, ...], ...]
# The code of the class that rates are about, or the codes of several that count as one.
Focus = int | tuple[int, ...]


class StopReason(StrEnum):
    PURE = "pure"
    CONSTANT = "constant predictors"
    MAX_DEPTH = "max_depth"
    MIN_PARENT = "min_parent"
    MIN_CHILD = "min_child"
    NOT_SIGNIFICANT = "not significant"
    NO_GAIN = "no gain"
    MIN_EFFECT = "min_effect"
    MAX_SEGMENTS = "segment limit"
    PRUNED = "pruned"
    EDITED = "edited"


@dataclass(frozen=True, slots=True)
class Blocked:
    """A much stronger grouping that the size limit ruled out: the cases of its smallest group, and its adjusted p."""

    cases: int
    log_p_adjusted: float


@dataclass(frozen=True, slots=True)
class Candidate:
    """The best grouping of one predictor at one node.

    The p-values are natural logarithms. ``df_within`` is the F test's second df, and ``effect`` Cramér's V or eta.
    ``gain`` is the criterion of a baseline method, which ranks by it instead of by p. A design-based test has
    fractional df. ``may_be_chance`` marks a significant candidate that would not be so, were its p adjusted for the
    number of predictors too.
    """

    column: str
    groups: int
    statistic: float
    df: int | float
    df_within: int | float | None
    log_p: float
    log_p_adjusted: float
    effect: float
    gain: float | None = None
    blocked: Blocked | None = None
    may_be_chance: bool = False


@dataclass(frozen=True)
class Grouping:
    """A predictor's merged groups at a node: each code's group (-1 where it has no case), and each group's totals."""

    column: str
    group_of_code: tuple[int, ...]
    totals: tuple[Totals, ...]


@dataclass(frozen=True)
class Node:
    """A segment. ``totals`` describe its training cases, and ``test`` its held-out ones.

    ``by_hand`` marks a split that a user chose.
    """

    id: int
    parent: int | None
    depth: int
    totals: Totals
    split: Split | None = None
    children: tuple[int, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    stop_reason: StopReason | None = None
    name: str | None = None
    test: Totals | None = None
    by_hand: bool = False
    groupings: tuple[Grouping, ...] = ()

    @property
    def n(self) -> int:
        return self.totals.n

    @property
    def winner(self) -> Candidate | None:
        """The test behind this node's split."""
        return next((each for each in self.candidates if self.split and each.column == self.split.column), None)


@dataclass(frozen=True)
class Dropped:
    """Rows left out, each under the first reason that applies.

    ``no_weight`` rows have a missing or zero weight or frequency. ``incomplete`` rows lack a value of ``per``,
    ``compare``, ``cluster`` or ``strata``.
    """

    missing_target: int = 0
    no_weight: int = 0
    incomplete: int = 0


@dataclass(frozen=True)
class Unseen:
    """Cases whose value of a predictor is a category, or is missing, though training never saw that."""

    column: str
    new_values: int
    new_missing: int


@dataclass(frozen=True)
class Counted:
    """Another source's cases, totalled for each node in order.

    ``distributions`` holds the weight of each code, by predictor. Without ``has_target`` the totals have one class.
    """

    totals: tuple[Totals, ...]
    unseen: tuple[Unseen, ...]
    dropped: Dropped
    distributions: dict[str, tuple[float, ...]] = field(default_factory=dict)
    has_target: bool = True


@dataclass(frozen=True)
class Risk:
    """The mean loss over ``n`` cases, with its standard error where that is known.

    ``baseline`` is the loss with no tree, and ``fit`` holds the target's other figures by name, such as "auc".
    """

    estimate: float
    standard_error: float | None
    n: int
    baseline: float | None = None
    fit: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class TreeModel:
    """A grown tree. Nodes run breadth-first, and a node's id is its position.

    ``compared`` is the column of a comparison, with the baseline as the first of its two values. ``distributions``
    holds the training weight of each code, by predictor. ``sampled`` is the number of cases that the splits were
    chosen on, if that was a sample. ``notes`` and ``reading`` say how the source was read. ``has_stored_names`` marks a
    tree grown on an engine that folds names to upper case, whose names are as that engine stores them. For the figures
    of a node, see ``targets.registry.target_of``.
    """

    settings: Settings
    target: Variable
    predictors: tuple[Variable, ...]
    nodes: tuple[Node, ...]
    left_out: tuple[LeftOut, ...] = ()
    dropped: Dropped = Dropped()
    costs: Costs | None = None
    focus: Focus = 0
    cross_validation: Risk | None = None
    compared: Variable | None = None
    distributions: dict[str, tuple[float, ...]] = field(default_factory=dict)
    sampled: int | None = None
    notes: tuple[str, ...] = ()
    reading: Reading | None = None
    has_stored_names: bool = False

    @property
    def root(self) -> Node:
        return self.nodes[0]

    @cached_property
    def leaves(self) -> tuple[Node, ...]:
        return tuple(node for node in self.nodes if node.split is None)

    @cached_property
    def variables(self) -> dict[str, Variable]:
        """The predictors by name."""
        return {variable.name: variable for variable in self.predictors}

    @cached_property
    def used_predictors(self) -> tuple[Variable, ...]:
        """The predictors that some node splits on."""
        used = {node.split.column for node in self.nodes if node.split}
        return tuple(variable for variable in self.predictors if variable.name in used)

    @cached_property
    def branches(self) -> dict[int, Condition]:
        """For each node but the root, the condition that leads to it from its parent."""
        return {
            child: condition
            for node in self.nodes
            if node.split
            for child, condition in zip(node.children, node.split.conditions(), strict=True)
        }

    def node(self, node_id: object) -> Node:
        if not isinstance(node_id, Integral) or not 0 <= int(node_id) < len(self.nodes):
            raise InputError(f"There is no node {node_id!r}: this tree's nodes are 0 to {len(self.nodes) - 1}.")
        return self.nodes[int(node_id)]

    def path(self, node: Node) -> list[Condition]:
        """Return the conditions that a node's rows meet: one a column, in order of first use from the root."""
        steps = []
        while node.parent is not None:
            steps.append(self.branches[node.id])
            node = self.nodes[node.parent]
        by_column: dict[str, Condition] = {}
        for step in reversed(steps):
            by_column[step.column] = by_column[step.column] & step if step.column in by_column else step
        return list(by_column.values())

    def segment_name(self, node: Node) -> str | None:
        """Return a node's name, or else that of its nearest named ancestor."""
        while node.name is None and node.parent is not None:
            node = self.nodes[node.parent]
        return node.name

    def estimate(self, node: Node) -> Totals:
        """Return the totals that a node predicts from: its own, or an ancestor's if a refresh left it empty."""
        while not node.totals.has_estimate and node.parent is not None:
            node = self.nodes[node.parent]
        return node.totals

    def with_nodes(self, changed: Mapping[int, Node]) -> "TreeModel":
        """Replace or add nodes by id, drop those no longer reached from the root, and renumber breadth-first."""
        pool = dict(enumerate(self.nodes)) | dict(changed)
        nodes = [replace(pool[0], id=0, parent=None, depth=0)]
        for position, node in enumerate(nodes):  # the list grows as children are found
            children = tuple(range(len(nodes), len(nodes) + len(node.children)))
            for new_id, old_id in zip(children, node.children, strict=True):
                nodes.append(replace(pool[old_id], id=new_id, parent=position, depth=node.depth + 1))
            nodes[position] = replace(node, children=children)
        return replace(self, nodes=tuple(nodes))
