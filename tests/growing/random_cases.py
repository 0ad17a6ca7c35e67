"""Seeded random tables and options, small and coarse enough to be full of ties and empty cells."""

import os

import numpy as np
import pyarrow as pa

import chaid_sql
from tests import reference

# Raise it for a longer search.
SEEDS = int(os.environ.get("CHAID_SQL_SEEDS", "45"))


def random_case(seed):
    """Return rows and the reference's options."""
    random = np.random.default_rng(seed)

    def one_of(*choices):
        return choices[random.integers(len(choices))]

    n = one_of(12, 40, 150, 400)
    kinds = {f"x{i}": one_of("nominal", "ordinal", "continuous") for i in range(one_of(1, 2, 3, 4))}
    columns, score = {}, random.normal(size=n) * one_of(0, 0.5, 1, 1)
    for name, kind in kinds.items():
        levels = one_of(5, 30, 200) if kind == "continuous" else one_of(2, 3, 5, 8)
        codes = random.choice(levels, n, p=random.dirichlet(np.full(levels, 2.0)))
        missing = random.random(n) < one_of(0, 0, 0.05, 0.3)
        effects = random.normal(size=8)[codes * 8 // levels] + one_of(0, 2) * codes / levels
        score += np.where(missing, random.normal(), effects) * one_of(0, 0.5, 1.5)
        values = [f"c{code}" if kind == "nominal" else code / 4 - 1 for code in codes.tolist()]
        columns[name] = [None if gone else value for value, gone in zip(values, missing, strict=True)]
    target_kind = one_of("nominal", "nominal", "ordinal", "continuous")
    if target_kind == "continuous":
        y = score.round(one_of(0, 3))
    else:
        y = np.digitize(score, np.quantile(score, np.sort(random.random(one_of(1, 1, 2, 4)))))
    columns["y"] = [None if row and random.random() < 0.02 else value for row, value in enumerate(y.tolist())]
    if one_of(False, False, True):
        columns["f"] = [1.0, *(one_of(None, 0.0, 0.4, 1.0, 1.0, 1.0, 2.5, 3.2, 7.0) for _ in range(n - 1))]
    if one_of(False, False, True):
        columns["w"] = [1.0, *(one_of(None, 0.0, *random.lognormal(0, 0.7, 20).tolist()) for _ in range(n - 1))]
    options = reference.Options(
        kinds,
        target_kind,
        method=one_of("chaid", "chaid", "exhaustive"),
        statistic=one_of("pearson", "likelihood_ratio"),
        alpha_merge=one_of(0.05, 0.05, 0.001, 0.4),
        alpha_split=one_of(0.05, 0.3),
        alpha_resplit=one_of(None, None, 0.04, 0.3),
        bonferroni=one_of(True, True, False),
        max_depth=one_of(2, 3, 4),
        min_parent=one_of(2, n // 8 + 1),
        min_child=one_of(1, 2, n // 15 + 1),
        max_children=one_of(None, None, None, 2, 3),
        bins=one_of(2, 4, 10),
    )
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)], options


def grown_by_library(rows, options, conn=None):
    keywords = {name: value for name, value in vars(options).items() if name not in ("target_kind", "classes")}
    keywords["kinds"] = options.kinds | {"y": options.target_kind}
    roles = {"frequency": "f", "weight": "w"}
    keywords |= {role: column for role, column in roles.items() if column in rows[0]}
    return chaid_sql.grow(conn, pa.Table.from_pylist(rows), "y", preset="spss", **keywords)
