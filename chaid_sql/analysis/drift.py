"""How far other data have moved from a tree's training data. None of this needs the target."""

import math
from collections.abc import Sequence

import numpy as np

from chaid_sql.analysis.gains import Record
from chaid_sql.model.cells import Totals
from chaid_sql.model.tree import Counted, TreeModel


def segment_drift(tree: TreeModel, totals: Sequence[Totals]) -> float:
    """Return the population stability index of the leaves' shares."""
    before = [leaf.totals.weight for leaf in tree.leaves]
    after = [totals[leaf.id].weight for leaf in tree.leaves]
    return _stability_index(before, tree.root.n, after, totals[0].n)


def predictor_drift(tree: TreeModel, counted: Counted) -> list[Record]:
    """Return a record for each predictor in use, the one that moved most first.

    The index is over the predictor's bins or categories, and is NaN if the tree did not keep their training shares.
    """
    records = []
    for unseen in counted.unseen:
        index = missing_before = math.nan
        after = np.array(counted.distributions[unseen.column])
        if unseen.column in tree.distributions:
            before = np.array(tree.distributions[unseen.column])
            occupied = before + after > 0
            index = _stability_index(
                before[occupied].tolist(), tree.root.n, after[occupied].tolist(), counted.totals[0].n
            )
            missing_before = float(before[-1] / before.sum())
        records.append(
            {
                "predictor": unseen.column,
                "stability_index": index,
                "train_missing": missing_before,
                "test_missing": float(after[-1] / after.sum()),
                "new_values": unseen.new_values,
            }
        )
    return sorted(records, key=lambda record: -np.nan_to_num(record["stability_index"]))


def _stability_index(before: Sequence[float], cases_before: int, after: Sequence[float], cases_after: int) -> float:
    old, new = _shares(before, cases_before), _shares(after, cases_after)
    return math.fsum((now - then) * math.log(now / then) for then, now in zip(old, new, strict=True))


def _shares(weights: Sequence[float], cases: int) -> list[float]:
    """Return each group's share. An empty group counts as half a case, which keeps the index finite."""
    whole = math.fsum(weights)
    return [weight / whole if weight else 0.5 / cases for weight in weights]
