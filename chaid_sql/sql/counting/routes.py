"""Routes: trees of forks that send each coded row to a numbered part."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from sqlglot import Expr

from chaid_sql.sql.expressions import case, is_in, number, pick, plus

# A fork reads a predictor, given by its number, or else the row's side (its fold or the holdout) or its copy.
BY_SIDE, BY_COPY = -1, -2
# The part of the rows that are not wanted.
DROP = -1

# Gives the expression that a fork reads.
CodeReader = Callable[[int], Expr]


@dataclass(frozen=True, eq=False)
class Fork:
    """Sends a row with code ``c`` on to ``branches[c]``. Codes that go the same way share one object."""

    by: int
    branches: tuple["Route", ...]


Route = Fork | int


def forks_by_depth(route: Route) -> Iterator[list[Fork]]:
    """Yield the forks of a route, a depth at a time."""
    level = [route]
    while found := [each for each in dict.fromkeys(level) if isinstance(each, Fork)]:
        yield found
        level = [branch for fork in found for branch in fork.branches]


def drops_rows(route: Route) -> bool:
    return route == DROP or any(DROP in fork.branches for level in forks_by_depth(route) for fork in level)


def sole_way(route: Route) -> tuple[list[tuple[int, list[int]]], Route]:
    """Follow the first forks that drop all but one branch. Return what each reads and keeps, and the route left."""
    steps = []
    while isinstance(route, Fork) and DROP in route.branches and len(onward := set(route.branches) - {DROP}) == 1:
        steps.append((route.by, [code for code, branch in enumerate(route.branches) if branch != DROP]))
        route = onward.pop()
    return steps, route


def nested_cases(route: Route, code: CodeReader) -> Expr:
    """Write a route as CASEs within CASEs."""
    if isinstance(route, int):
        return number(route)
    first = route.branches[0]
    if isinstance(first, int) and route.branches == tuple(range(first, first + len(route.branches))):
        return plus(code(route.by), first)
    codes_of_branch = defaultdict(list)
    for each, branch in enumerate(route.branches):
        codes_of_branch[branch].append(number(each))
    if len(codes_of_branch) == len(route.branches):
        return pick(code(route.by), [nested_cases(branch, code) for branch in route.branches])
    # The branch with the most codes needs no test.
    *tested, last = sorted(codes_of_branch, key=lambda branch: len(codes_of_branch[branch]))
    whens = [(is_in(code(route.by), codes_of_branch[branch]), nested_cases(branch, code)) for branch in tested]
    return case(whens, nested_cases(last, code))
