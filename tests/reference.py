"""SPSS's CHAID written naively, a row at a time, as a second opinion on the library. It shares no code with it.

A row is a dict. ``y`` is the target, ``f`` its frequency and ``w`` its case weight; None is missing. A group is a list
of categories, and a grouping is a list of groups.
"""

import math
from collections import Counter
from dataclasses import dataclass, field
from itertools import combinations

import mpmath
import numpy as np
from scipy import special


@dataclass
class Options:
    kinds: dict  # of the predictors, in their order
    target_kind: str = "nominal"
    method: str = "chaid"
    statistic: str = "pearson"
    alpha_merge: float = 0.05
    alpha_split: float = 0.05
    alpha_resplit: float | None = None
    bonferroni: bool = True
    max_depth: int = 3
    min_parent: int = 100
    min_child: int = 50
    max_children: int | None = None
    bins: int = 10
    first: str | None = None
    classes: list = field(default_factory=list)


@dataclass
class Node:
    rows: list
    depth: int
    stop_reason: str | None = None
    column: str | None = None
    groups: list | None = None
    candidates: dict = field(default_factory=dict)  # column -> (grouping, statistic, df, adjusted log p)


def size(rows):
    return sum(row["f"] for row in rows)


def mass(rows):
    return sum(row["f"] * row["w"] for row in rows)


def mean(rows):
    return math.fsum(row["f"] * row["w"] * row["y"] for row in rows) / mass(rows)


def bin_tops(rows, column, bins):
    """Map each value to the largest value of its bin."""
    counts = Counter()
    for row in rows:
        if row[column] is not None:
            counts[row[column]] += row["f"]
    total, so_far, bin_of = sum(counts.values()), 0, {}
    for value in sorted(counts):
        so_far += counts[value]
        bin_of[value] = bins * (2 * so_far - counts[value] + 1) // (2 * (total + 1))
    tops = {each: value for value, each in bin_of.items()}
    return {value: tops[each] for value, each in bin_of.items()} | {None: None}


def chi_square_log_p(statistic, df):
    p = special.chdtrc(df, statistic)
    return math.log(p) if p > 1e-290 else float(mpmath.log(mpmath.gammainc(df / 2, statistic / 2, regularized=True)))


def f_log_p(statistic, df, df_within):
    x = df_within / (df_within + df * statistic)
    p = special.fdtrc(df, df_within, statistic)
    return math.log(p) if p > 1e-290 else float(mpmath.log(mpmath.betainc(df_within / 2, df / 2, 0, x, True)))


def poisson_fit(counts, offset, columns):
    """Fit a log-linear model by Newton's method, halving any step that does harm."""
    design, n = np.column_stack([each.ravel() for each in columns]), counts.ravel()
    eta = design @ np.linalg.lstsq(design, np.log(n + 0.5) - offset.ravel())[0] + offset.ravel()
    for _ in range(200):
        root = np.exp(eta / 2) + 1e-150
        step = design @ np.linalg.lstsq(design * root[:, None], (n - root**2) / root, rcond=1e-13)[0]
        step /= max(1, abs(step).max() / 20)
        while (gain := n @ step - root**2 @ np.expm1(step)) < -1e-13:
            step /= 2
        eta += step
        if gain < 1e-13:
            break
    return np.exp(eta).reshape(counts.shape)


def f_test(parts):
    everyone = [row for part in parts for row in part]
    df, df_within, overall = len(parts) - 1, size(everyone) - len(parts), mean(everyone)
    if all(row["y"] == part[0]["y"] for part in parts for row in part):
        return (0.0, df, 0.0) if len({part[0]["y"] for part in parts}) == 1 else (math.inf, df, -math.inf)
    means = [mean(part) for part in parts]
    between = sum(mass(part) * (m - overall) ** 2 for part, m in zip(parts, means, strict=True))
    within = sum(
        row["f"] * row["w"] * (row["y"] - m) ** 2 for part, m in zip(parts, means, strict=True) for row in part
    )
    statistic = between / df / (within / df_within)
    return statistic, df, f_log_p(statistic, df, df_within)


def association(parts, options):
    """Return the statistic, df and log p for some lists of rows."""
    if options.target_kind == "continuous":
        return f_test(parts)
    n, summed = np.zeros((2, len(parts), len(options.classes)))
    for i, part in enumerate(parts):
        for row in part:
            n[i, options.classes.index(row["y"])] += row["f"]
            summed[i, options.classes.index(row["y"])] += row["f"] * row["w"]
    scores = np.flatnonzero(n.sum(axis=0))
    n, summed = n[:, scores], summed[:, scores]
    if len(scores) < 2:
        return 0.0, 0, 0.0
    offset = -np.log(np.where(n > 0, summed / np.maximum(n, 1), summed.sum() / n.sum()))
    row_of, column_of = np.indices(n.shape)
    margins = [row_of == i for i in range(len(parts))] + [column_of == j for j in range(1, len(scores))]
    expected = poisson_fit(n, offset, margins) if offset.any() else np.outer(n.sum(axis=1), n.sum(axis=0)) / n.sum()
    df = (len(parts) - 1) * (len(scores) - 1)
    if options.target_kind == "ordinal":
        fitted = poisson_fit(n, offset, margins + [(row_of == i) * scores for i in range(1, len(parts))])
        statistic, df = 2 * special.xlogy(fitted, fitted / expected).sum(), len(parts) - 1
    elif options.statistic == "pearson":
        statistic = ((n - expected) ** 2 / expected).sum()
    else:
        statistic = 2 * special.xlogy(n, n / expected).sum()
    statistic = statistic if statistic > 1e-9 else 0.0
    return statistic, df, chi_square_log_p(statistic, df)


def first_best(choices, score):
    """Return the choice with the highest score; the first of those equal to nine digits."""
    scores = [score(choice) for choice in choices]
    return next(c for c, s in zip(choices, scores, strict=True) if math.isclose(s, max(scores), abs_tol=1e-9))


def stirling(n, k):
    return sum((-1) ** i * math.comb(k, i) * (k - i) ** n for i in range(k + 1)) // math.factorial(k)


class Merger:
    """The merging of one predictor at one node."""

    def __init__(self, rows, column, options):
        self.options, self.nominal, self.tests = options, options.kinds[column] == "nominal", {}
        self.rows = {}
        for row in rows:
            self.rows.setdefault(row[column], []).append(row)
        self.categories = sorted(self.rows, key=lambda value: (value is None, value))
        self.floats = not self.nominal and None in self.rows

    def rows_of(self, group):
        return [row for category in group for row in self.rows[category]]

    def test(self, groups):
        if str(groups) not in self.tests:
            self.tests[str(groups)] = association([self.rows_of(group) for group in groups], self.options)
        return self.tests[str(groups)]

    def log_p(self, groups):
        return self.test(groups)[2]

    def in_order(self, groups):
        groups = [sorted(group, key=self.categories.index) for group in groups]
        return sorted(groups, key=lambda group: self.categories.index(group[0]))

    def most_alike(self, groups, including=None):
        pairs = [
            [groups[i], groups[j]]
            for i, j in combinations(range(len(groups)), 2)
            if self.nominal or j == i + 1 or groups[j] == [None]
        ]
        return first_best([pair for pair in pairs if including is None or including in pair], self.log_p)

    def merged(self, groups, pair):
        return self.in_order([group for group in groups if group not in pair] + [pair[0] + pair[1]])

    def most_significant(self, groupings):
        return first_best(sorted(groupings, key=len), lambda groups: -self.log_p(groups))

    def resplit(self, groups, group):
        if self.nominal:
            lefts = [[group[0], *more] for k in range(len(group) - 1) for more in combinations(group[1:], k)]
        else:
            lefts = [group[:k] for k in range(1, len(group))]
        halves = self.most_significant([[left, [each for each in group if each not in left]] for left in lefts])
        if math.exp(self.log_p(halves)) > self.options.alpha_resplit:
            return groups
        return self.in_order([each for each in groups if each != group] + halves)

    def is_small(self, group):
        return size(self.rows_of(group)) < self.options.min_child

    def grouping(self):
        options, exhaustive = self.options, self.options.method == "exhaustive"
        groups = [[category] for category in self.categories if category is not None or self.nominal]
        seen = [groups]
        while len(groups) > 2:
            pair = self.most_alike(groups)
            if not exhaustive and math.exp(self.log_p(pair)) <= options.alpha_merge:
                break
            groups = self.merged(groups, pair)
            if options.alpha_resplit is not None and not exhaustive and len(pair[0] + pair[1]) > 2:
                again = self.resplit(groups, self.in_order([pair[0] + pair[1]])[0])
                groups = groups if again in seen else again
            seen.append(groups)
        if exhaustive and len(groups) > 1:
            groups = self.most_significant(seen)
        while len(groups) > 1 and (small := [group for group in groups if self.is_small(group)]):
            pairs = [self.most_alike(groups, group) for group in small]
            groups = self.merged(groups, first_best(pairs, self.log_p))
        if self.floats:
            groups = [*groups, [None]]
            if len(groups) > 2:
                groups = self.most_significant([groups, self.merged(groups, self.most_alike(groups, [None]))])
            if [None] in groups and any(map(self.is_small, groups)):
                groups = self.merged(groups, groups[-2:])
        while len(groups) > (options.max_children or math.inf):
            groups = self.merged(groups, self.most_alike(groups))
        return groups

    def multiplier(self, r):
        i = len(self.categories)
        if not self.options.bonferroni:
            return 1
        if self.options.method == "exhaustive":
            return i * (i * i - 1) // 2 if self.nominal else i * (i - 1) // 2
        if self.floats:
            return math.comb(i - 2, r - 2) + r * math.comb(i - 2, r - 1)
        return stirling(i, r) if self.nominal else math.comb(i - 1, r - 1)


def stop_or_split(node, options):
    """Return why a node stops, or set its split."""
    if len({row["y"] for row in node.rows}) == 1:
        return "pure"
    if node.depth >= options.max_depth:
        return "max_depth"
    if size(node.rows) < options.min_parent:
        return "min_parent"
    if size(node.rows) < 2 * options.min_child:
        return "min_child"
    mergers = {column: Merger(node.rows, column, options) for column in options.kinds}
    if all(len(merger.categories) == 1 for merger in mergers.values()):
        return "constant predictors"
    for column, merger in mergers.items():
        if len(groups := merger.grouping()) > 1:
            statistic, df, log_p = merger.test(groups)
            node.candidates[column] = groups, statistic, df, log_p + math.log(merger.multiplier(len(groups)))
    if not node.candidates:
        return "min_child"
    best = first_best(list(node.candidates), lambda column: -node.candidates[column][3])
    if node.depth == 0 and options.first in node.candidates:
        best = options.first
    elif min(1, math.exp(node.candidates[best][3])) > options.alpha_split:
        return "not significant"
    node.column, node.groups = best, node.candidates[best][0]
    return None


def grow(rows, options):
    """Return the nodes, breadth-first. In their rows, a continuous predictor holds the top of its bin."""
    rows = [{"w": 1, "f": 1} | row for row in rows]
    rows = [row | {"f": math.floor((row["f"] or 0) + 0.5)} for row in rows if row["y"] is not None and row["w"]]
    rows = [row for row in rows if row["f"]]
    options.classes = sorted({row["y"] for row in rows})
    for column, kind in options.kinds.items():
        if kind == "continuous":
            tops = bin_tops(rows, column, options.bins)
            rows = [row | {column: tops[row[column]]} for row in rows]
    nodes = [Node(rows, 0)]
    for node in nodes:
        node.stop_reason = stop_or_split(node, options)
        for group in node.groups or ():
            nodes.append(Node([row for row in node.rows if row[node.column] in group], node.depth + 1))
    return nodes
