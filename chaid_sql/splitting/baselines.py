"""The split rules of ID3, C4.5 and CART, on the tables that CHAID uses."""

import numpy as np
from scipy import special

from chaid_sql.model.cells import CASES, MOMENT_MEASURES, Cells, weights_of
from chaid_sql.model.settings import Method, Settings
from chaid_sql.splitting.binary import halves, halvings
from chaid_sql.splitting.merging import merge_categories
from chaid_sql.splitting.tables import Indices, Tables, first_largest
from chaid_sql.targets.expected import ratio
from chaid_sql.targets.significance import Test, sums_of_squares
from chaid_sql.targets.tails import Floats


def baseline_labels(tables: Tables, test: Test, settings: Settings) -> Indices:
    """Group each table: in two for CART and for C4.5's ordered predictors, else a branch a category."""
    if settings.method is Method.CART:
        labels, binary = tables.ungrouped(), np.ones_like(tables.ordered)
    else:
        labels, binary = merge_categories(tables, test, settings), tables.ordered & (settings.method is Method.C45)
    present = tables.present
    for row in np.flatnonzero(binary & (present.sum(axis=1) > 1)):
        members = np.flatnonzero(present[row])
        cells = tables.cells[:, :, row, members]
        cuts = halvings(cells, ordered=tables.ordered[row], floating=tables.floating[row])
        options = halves(cells, cuts)
        fits = options[CASES].sum(axis=0).min(axis=0) >= tables.min_child[row]
        labels[row, members] = members[0]
        if fits.any():
            gains = impurity_decrease(options[..., fits], settings.method)
            second = members[cuts[fits][first_largest(ratio(gains, gains.max()))]]
            labels[row, second] = second[0]
    return labels


def impurity_decrease(cells: Cells, method: Method) -> Floats:
    """For cells ``(measure, class, group, table)``: the fall in variance, Gini index, or entropy in bits."""
    weights = weights_of(cells)
    sizes = weights.sum(axis=0)
    total = sizes.sum(axis=0)
    if len(cells) == MOMENT_MEASURES:
        return ratio(sums_of_squares(cells)[0], total)
    impurity = _gini if method is Method.CART else _entropy
    decrease = impurity(weights.sum(axis=1)) - (ratio(sizes, total) * impurity(weights)).sum(axis=0)
    return np.where(decrease > 1e-14, decrease, 0.0)


def gain_ratio(cells: Cells, information_gain: Floats) -> Floats:
    """Divide by the entropy of the branch sizes, which penalises splits into many branches."""
    return ratio(information_gain, _entropy(weights_of(cells).sum(axis=0)))


def _gini(weights: Floats) -> Floats:
    gini: Floats = 1 - (ratio(weights, weights.sum(axis=0)) ** 2).sum(axis=0)
    return gini


def _entropy(weights: Floats) -> Floats:
    bits: Floats = special.entr(ratio(weights, weights.sum(axis=0))).sum(axis=0) / np.log(2)
    return bits
