"""Bonferroni multipliers: the number of ways in which a predictor could have reached its grouping."""

import math
from functools import cache


@cache
def log_multiplier(categories: int, groups: int, *, ordered: bool, floating: bool, exhaustive: bool) -> float:
    """Return the multiplier's logarithm. ``categories`` counts those present, a floating missing one included."""
    if groups < 2:
        return 0.0
    if exhaustive:
        ways = categories * (categories - 1) // 2 if ordered else categories * (categories**2 - 1) // 2
    elif floating:
        ways = math.comb(categories - 2, groups - 2) + groups * math.comb(categories - 2, groups - 1)
    elif ordered:
        ways = math.comb(categories - 1, groups - 1)
    else:
        onto = sum((-1) ** i * math.comb(groups, i) * (groups - i) ** categories for i in range(groups))
        ways = onto // math.factorial(groups)
    return math.log(ways)
