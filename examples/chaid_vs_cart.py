"""Compare CHAID with CART on the Titanic: depth, leaves, and the risk on the same held-out people."""

from pathlib import Path

import pandas as pd

import chaid_sql

# A holdout is drawn row by row, so the table of counts becomes a row a person.
counts = pd.read_csv(Path(__file__).with_name("titanic.csv"))
people = counts.loc[counts.index.repeat(counts["people"])].drop(columns="people")
people["person"] = range(len(people))

options = {"holdout": 0.3, "key": "person", "max_depth": 6, "min_parent": 20, "min_child": 10}
trees = {
    "CHAID": chaid_sql.grow(None, people, "survived", **options),
    "CART": chaid_sql.grow(None, people, "survived", method="cart", **options),
}
trees["CART, pruned"] = trees["CART"].prune(complexity=0.005)

summary = {}
for name, tree in trees.items():
    holdout = tree.risk().set_index("sample").loc["holdout"]
    summary[name] = {
        "depth": tree.nodes()["depth"].max(),
        "leaves": len(tree.rules()),
        "holdout risk": holdout["risk"],
        "standard error": holdout["standard_error"],
    }

print(trees["CHAID"], trees["CART, pruned"], sep="\n\n", end="\n\n")
print(pd.DataFrame.from_dict(summary, orient="index").round(3))
