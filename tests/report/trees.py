"""Trees of every kind that a picture must cope with."""

from functools import cache

import numpy as np
import pandas as pd

import chaid_sql
from tests.support import AWKWARD_NAMES, AWKWARD_VALUES, ROOT, awkward, customers, predictors_and, shared

# Beyond the usual awkward values: what XML forbids, and what is syntax to HTML, Graphviz or Mermaid.
VALUES = [*AWKWARD_VALUES, "bell\a\x1b\ufffe", "cr\rlf", "<img src=x>", "&amp; \\N", "*a* `b` _c_", "a <= b", "<!--"]
# Each is shown as it is, unless it could be misread or cannot be seen.
SHOWN_VALUES = {value: value for value in VALUES} | {
    **{value: f'"{value}"' for value in ("${x}", "{{promo}}", "", "NULL", "missing", "other")},
    'a"b': '"a""b"',
    "line\nbreak": r"line\nbreak",
    "cr\rlf": r"cr\rlf",
    "bell\a\x1b\ufffe": r"bell\u0007\u001b\ufffe",
}
AWKWARD_COLUMN = '<b>a"b</b>'
LOOSE = {"alpha_merge": 1, "alpha_split": 1, "bonferroni": False, "min_parent": 2, "min_child": 1}


def grown(frame, target, **options):
    return chaid_sql.grow(None, frame, target=target, **options)


def of_customers(target="churned", **options):
    return grown(predictors_and(customers(), target), target, **options)


def awkward_rows():
    return awkward(AWKWARD_COLUMN, VALUES)


def grid(sides, rows, classes=2):
    """A full tree with a leaf for each combination of some nominal predictors."""
    random = np.random.default_rng(0)
    codes = {f"factor_{at}": random.integers(0, side, rows) for at, side in enumerate(sides)}
    score = sum(code / side for code, side in zip(codes.values(), sides, strict=True)) / len(sides)
    y = np.clip((score + random.normal(0, 0.25, rows)) * classes, 0, classes - 1).astype(int)
    frame = pd.DataFrame({name: np.char.add("level ", code.astype(str)) for name, code in codes.items()})
    return grown(frame.assign(y=[f"class {each:02}" for each in y]), "y", max_depth=len(sides), **LOOSE)


def long_labels():
    random = np.random.default_rng(0)
    answers = [f"Neither agree nor disagree with the statement as it was read out, variant {n}" for n in range(6)]
    towns = [f"{stem}{n}" for stem in ("WWWWMMMMWWWW", "東京都千代田区", "Щёлково") for n in range(12)]
    answer, town = random.integers(0, 6, 6000), random.integers(0, 36, 6000)
    question = "How_satisfied_were_you_with_the_service_that_you_received_on_your_last_visit"
    frame = pd.DataFrame({question: np.take(answers, answer), "town": np.take(towns, town)})
    outcome = np.take(answers, (answer // 2 + town // 12 + (random.random(6000) < 0.5)) // 2)
    tree = grown(frame.assign(**{question * 2: outcome}), question * 2, holdout=0.2)
    return tree.rename(1, "A name that is far too long to fit on one line of a card " * 2)


def edited():
    tree = of_customers().split(None, 0, "age", breaks=[30, 60]).grow_from(None, 1).grow_from(None, 3)
    return tree.prune(1).rename(3, "Seniors & <co>")


def leaky():
    frame = predictors_and(customers(), "churned")
    return grown(
        frame.assign(closed=frame.churned.where(frame.noise > 0.01, 0), id=frame.index.map("c{}".format)), "churned"
    )


def refreshed(target, keep):
    return of_customers(target).refresh(None, predictors_and(customers(seed=1), target).query(keep))


def shifted(by, times=1):
    frame = predictors_and(customers(), "spend")
    return grown(frame.assign(spend=frame.spend * times + by), "spend")


def awkward_classes():
    frame = awkward_rows().rename(columns={"y": AWKWARD_NAMES[-1]})
    return grown(frame, AWKWARD_COLUMN).rename(0, "</script>\a")


def labelled():
    """A survey as a statistics file holds it: codes, with words for the columns and the codes."""
    random = np.random.default_rng(0)
    sex, income = random.integers(1, 3, 4000), random.integers(1, 7, 4000)
    rating = random.random(4000) < 0.1 + 0.4 * (sex == 1) + 0.3 * (income > 4)
    frame = pd.DataFrame({"q1": sex, "q2": income, "q3": rating.astype(int)})
    bands = ["Lowest", "Low", "Lower middle", "Upper middle", "High", "Highest"]
    value_labels = {"q1": {1: "Male", 2: "Female"}, "q2": dict(enumerate(bands, 1)), "q3": {0: "Good", 1: "Bad"}}
    labels = {"q1": "Sex", "q2": "Income", "q3": "Credit rating"}
    return grown(frame, "q3", labels=labels, value_labels=value_labels, alpha_merge=0.001)


def pooled():
    """Two big shops that differ, and hundreds of small ones that are like a few of middling size."""
    random = np.random.default_rng(0)
    shops = ["web"] * 1000 + ["mall"] * 1000 + ["kiosk", "stall"] * 40 + [f"s{n}" for n in range(500)] * 3
    chance = np.select([np.equal(shops, "web"), np.equal(shops, "mall")], [0.1, 0.9], 0.5)
    frame = pd.DataFrame({"shop": shops, "y": (random.random(len(shops)) < chance).astype(int)})
    return grown(frame, "y", max_categories=4, alpha_merge=0.001)


def trial(effects=(0.06, -0.02), rows=40_000):
    """An experiment whose treatment has one effect on iOS and another on Android."""
    random = np.random.default_rng(0)
    treated, ios = random.random(rows) < 0.5, random.random(rows) < 0.5
    chance = 0.2 + treated * np.where(ios, *effects)
    return pd.DataFrame(
        {
            "arm": np.where(treated, "treated", "control"),
            "device": np.where(ios, "iOS", "Android"),
            "bought": (random.random(rows) < chance).astype(int),
        }
    )


def policies():
    random = np.random.default_rng(0)
    young, years = random.random(5000) < 0.3, random.uniform(0.1, 2, 5000)
    claims = random.poisson(years * np.where(young, 0.4, 0.1))
    return pd.DataFrame({"driver": np.where(young, "young", "older"), "years": years, "claims": claims})


def many_towns():
    """Branches of thirty categories each, which no card has room for."""
    town = np.arange(12_000) % 60
    y = np.random.default_rng(0).random(12_000) < np.where(town % 2, 0.1, 0.9)
    return grown(pd.DataFrame({"town": [f"Town{each:02}" for each in town], "y": y}), "y", max_children=2)


def eight_classes():
    random = np.random.default_rng(0)
    group = np.arange(80)
    names = [f"A rather long description of class number {each % 8}" for each in group + (group > 70)]
    frame = pd.DataFrame({"x": group % 8, "y": names, "cases": random.integers(10**6, 10**8, 80)})
    return grown(frame, "y", frequency="cases", kinds={"x": "nominal"})


RECIPES = {
    "titanic": lambda: grown(ROOT / "examples/titanic.csv", "survived", frequency="people"),
    "hr": lambda: grown(shared("data/hr_job_change.csv"), "target", max_depth=5, holdout=0.3),
    "hundred_leaves": lambda: grid((5, 5, 4), 20_000),
    "twenty_classes": lambda: grid((3, 3), 9000, classes=20),
    "ordinal": lambda: of_customers("grade", kinds={"grade": "ordinal"}),
    "continuous": lambda: of_customers("spend", holdout=0.3, folds=3),
    "negative_means": lambda: shifted(-105),
    "huge_means": lambda: shifted(1e15, 1e9),
    "weights_and_costs": lambda: of_customers(weight="noise", costs={1: 4}),
    "cart": lambda: of_customers(method="cart"),
    "root_only": lambda: of_customers(predictors=["noise"], alpha_split=1e-6),
    "one_row": lambda: grown(pd.DataFrame({"x": ["a"], "y": ["b"]}), "y"),
    "empty_nodes": lambda: refreshed("churned", "visits > 3 and region == 'north'"),
    "empty_means": lambda: refreshed("spend", "visits > 3 and region == 'north'"),
    "no_focus_left": lambda: refreshed("churned", "churned == 0"),
    "edited": edited,
    "leaky": leaky,
    "long_labels": long_labels,
    "awkward": lambda: grown(awkward_rows(), "y", **LOOSE),
    "awkward_classes": awkward_classes,
    "labelled": labelled,
    "pooled": pooled,
    "top_two": lambda: of_customers("grade", kinds={"grade": "ordinal"}, focus=[2, 3]),
    "compared": lambda: grown(trial(), "bought", compare="arm", baseline="control", holdout=0.3),
    "no_overall_change": lambda: grown(trial((0.04, -0.04)), "bought", compare="arm", baseline="control"),
    "ratio": lambda: grown(policies(), "claims", per="years"),
    "markets": lambda: of_customers(by="plan", max_depth=2),
    "sampled": lambda: of_customers(sample=0.5),
}
# Trees for one test each.
SPECIAL = {
    "large": lambda: grid((3, 3, 3, 3, 3), 30_000, classes=4),
    "many_towns": many_towns,
    "eight_classes": eight_classes,
}


@cache
def tree_named(name):
    return (RECIPES | SPECIAL)[name]()
