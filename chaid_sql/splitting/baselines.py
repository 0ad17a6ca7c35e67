"""The split rules of ID3, C4.5 and CART, on the tables that CHAID uses."""

import numpy as np

from chaid_sql.model.cells import Cells, weights_of
from chaid_sql.model.settings import Method
from chaid_sql.splitting.binary import halves, halvings
from chaid_sql.splitting.floor import Floors
from chaid_sql.splitting.merging import merge_categories
from chaid_sql.splitting.tables import Flags, Indices, Tables, first_largest
from chaid_sql.targets.base import AnyTarget
from chaid_sql.targets.class_tables import entropy
from chaid_sql.targets.expected import ratio
from chaid_sql.targets.tails import Floats


def baseline_labels(tables: Tables, floors: Floors, target: AnyTarget) -> Indices:
    """Group each table: in two for CART and for C4.5's ordered predictors, else a branch a category."""
    method = target.settings.method
    if method is Method.CART:
        labels, is_binary = tables.ungrouped(), np.ones_like(tables.ordered)
    else:
        labels, is_binary = merge_categories(tables, floors, target)[0], tables.ordered & (method is Method.C45)
    present, tallies = tables.present, floors.tallies(tables.cells, target)
    for row in np.flatnonzero(is_binary & (present.sum(axis=1) > 1)):
        members = np.flatnonzero(present[row])
        cells = tables.cells[:, :, row, members]
        cuts = halvings(cells, target, ordered=tables.ordered[row], floating=tables.floating[row])
        if not ignores_sizes(target):
            cuts = cuts[_fit(cuts, tallies[:, row, members], floors.take(np.array([row])))]
        labels[row, members] = members[0]
        if len(cuts):
            gains = target.impurity_decrease(halves(cells, cuts), method)
            second = members[cuts[first_largest(ratio(gains, gains.max()))]]
            labels[row, second] = second[0]
    return labels


def ignores_sizes(target: AnyTarget) -> bool:
    """Say whether a node takes its best cut whatever the halves' sizes, and stays a leaf if one is too small."""
    return target.settings.method is Method.CART and target.settings.rules.crt_ignores_sizes


def gain_ratio(cells: Cells, information_gain: Floats) -> Floats:
    """Divide by the entropy of the branch sizes, which penalises splits into many branches."""
    return ratio(information_gain, entropy(weights_of(cells).sum(axis=0)))


def _fit(cuts: Flags, tallies: Floats, floor: Floors) -> Flags:
    """Say which cuts of one table leave both halves large enough."""
    is_large = floor.admit(np.stack([tallies @ ~cuts.T, tallies @ cuts.T], axis=2))
    return is_large[:, 0] & is_large[:, 1]
