"""The report's awkward trees, and a few more that strain a slide."""

from functools import cache

import pandas as pd

from tests.report import trees


def widest_table():
    """A weighted comparison with a holdout, whose table of segments has the most columns."""
    frame = trees.trial(rows=20_000)
    frame = frame.assign(weight=1 + frame.index % 3 / 2)
    return trees.grown(frame, "bought", compare="arm", baseline="control", weight="weight", holdout=0.3)


def endless_rule():
    """A tree whose rules each need more than a slide."""
    products = [f"Product {number} of the spring catalogue, in every colour" for number in range(160)]
    return trees.grown(pd.DataFrame({"product": products * 40, "y": [0, 1] * 3200}), "y")


RECIPES = {"bushy": lambda: trees.grid((11, 4), 8000), "widest_table": widest_table, "endless_rule": endless_rule}


@cache
def tree_named(name):
    return RECIPES[name]() if name in RECIPES else trees.tree_named(name)
