"""Send coded rows down a tree of forks to numbered parts."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from sqlglot import Expr, exp

from chaid_sql.sql.dialects import Dialect
from chaid_sql.sql.expressions import (
    Type,
    binary,
    case,
    cast,
    internal_column,
    is_in,
    lookup,
    named,
    number,
    pick,
    plus,
    search,
    shallow,
)
from chaid_sql.sql.templates import template

PART = "chaid_part"

# A fork reads a predictor, given by its number, or one of these.
BY_FOLD, BY_COPY = -1, -2


@dataclass(frozen=True, eq=False)
class Fork:
    """Sends a row with code ``c`` on to ``branches[c]``. Codes that go the same way share one object."""

    by: int
    branches: tuple["Route", ...]


Route = Fork | int


def forks(route: Route) -> Iterator[list[Fork]]:
    """Yield the forks of a route, a depth at a time."""
    level = [route]
    while found := [each for each in dict.fromkeys(level) if isinstance(each, Fork)]:
        yield found
        level = [branch for fork in found for branch in fork.branches]


def routed(rows: Expr, route: Route, code: Callable[[int], Expr], dialect: Dialect) -> Expr:
    """Add the column ``chaid_part`` to ``rows``. ``code`` gives the expression that a fork reads."""
    if dialect.lists and isinstance(route, Fork):
        return _by_lookups(rows, route, code, dialect)
    part = shallow(_nested(route, code), len(list(forks(route))), dialect)
    return template("extended", rows=rows, column=named(part, PART))


def _nested(route: Route, code: Callable[[int], Expr]) -> Expr:
    if isinstance(route, int):
        return number(route)
    codes = defaultdict(list)
    for each, branch in enumerate(route.branches):
        codes[branch].append(number(each))
    if all(isinstance(branch, int) and branch - at == route.branches[0] for at, branch in enumerate(route.branches)):
        return plus(code(route.by), _nested(route.branches[0], code))
    if len(codes) == len(route.branches):
        return pick(code(route.by), [_nested(branch, code) for branch in route.branches])
    *tested, last = sorted(codes, key=lambda branch: len(codes[branch]))
    return case(((is_in(code(route.by), codes[each]), _nested(each, code)) for each in tested), _nested(last, code))


def _by_lookups(rows: Expr, route: Fork, code: Callable[[int], Expr], dialect: Dialect) -> Expr:
    """Take one step a depth, each a lookup in a constant list, so that a thousand nodes cost no more than ten.

    A row's state is where its fork's branches start in the list. Forks on one predictor lie together, and parts that
    were reached early wait at the end.
    """
    levels = [sorted(level, key=lambda fork: fork.by) for level in forks(route)]
    stops: list[Route] = [route]
    for depth, level in enumerate(levels):
        steps = [step for stop in stops for step in (stop.branches if isinstance(stop, Fork) else [stop])]
        starts = _starts(stops)
        last_start = {fork.by: starts[fork] for fork in level}
        reads = [cast(code(by), Type.INT) for by in last_start]
        index = reads[0]
        if depth:
            state = internal_column(f"chaid_s{depth}")
            reads += [number(0)] * (len(stops) > len(level))
            index = plus(state, search(state, [number(at) for at in last_start.values()][: len(reads) - 1], reads))
        if depth + 1 == len(levels):
            name, states = PART, [step for step in steps if isinstance(step, int)]
        else:
            stops = [*levels[depth + 1], *dict.fromkeys(step for step in steps if isinstance(step, int))]
            name, states = f"chaid_s{depth + 1}", list(map(_starts(stops).__getitem__, steps))
        rows = template("extended", rows=rows, column=named(_step(index, states, dialect), name))
    return rows


def _starts(stops: list[Route]) -> dict[Route, int]:
    starts, at = {}, 0
    for stop in stops:
        starts[stop] = at
        at += len(stop.branches) if isinstance(stop, Fork) else 1
    return starts


def _step(index: Expr, states: list[int], dialect: Dialect) -> Expr:
    """Multiply instead of looking up where the states are evenly spaced, as they are under a guess."""
    gap = states[-1] // max(len(states) - 1, 1)
    if states == [gap * at for at in range(len(states))]:
        return binary(exp.Mul, index, gap) if gap != 1 else index
    return lookup(index, states, dialect)
