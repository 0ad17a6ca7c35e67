"""Targets, cells and splits from plain arrays, with no database, so that a test can afford many seeded runs."""

from dataclasses import replace

import numpy as np

from chaid_sql.model.settings import Settings
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Kind, Variable
from chaid_sql.splitting.floor import SizeFloor
from chaid_sql.splitting.splitter import Splitter
from chaid_sql.targets.design import Design
from chaid_sql.targets.registry import make_target
from chaid_sql.targets.units import Slots

PLAIN = Design()


def coded(size, kind=Kind.NOMINAL, name="x"):
    return Variable(name, ValueType.INTEGER, kind=kind, values=tuple(range(size)))


def class_target(classes, design=PLAIN, kind=Kind.NOMINAL, **options):
    return make_target(coded(classes, kind, "y"), Settings("y", **options), design=design)


def mean_target(design=PLAIN, **options):
    return make_target(Variable("y", ValueType.FLOAT, kind=Kind.CONTINUOUS), Settings("y", **options), design=design)


def compared(outcome):
    settings = replace(outcome.settings, compare="arm")
    return make_target(outcome.variable, settings, design=outcome.design, compared=coded(2, name="arm"))


def weighted(cases):
    return Design(has_weight=True, is_complex=True, cases=cases)


def clustered(slots):
    return Design(is_complex=True, units=Slots(are_clusters=True, strata=(0,) * slots, sizes=(slots,)))


def cells_of(target, predictor, x, y, weight=None, per=None, slot=0, arm=0):
    """Total rows by slice and by the code x, as the database would."""
    classes = len(target.variable.values)
    if classes:
        once, twice, slices = [], [1], (arm * target.design.slots + slot) * classes + y
    else:
        products = [y, y**2, y**3, y**4] if per is None else [per, y, per**2, per * y, y**2]
        once, twice = products, [1, y, y**2] if per is None else [*products[2:], 1]
        slices = arm * target.design.slots + slot
    if weight is not None:
        once = [weight, *(weight * each for each in once), *(weight**2 * each for each in twice)]
    places, size = slices * predictor.size + x, target.slices * predictor.size
    sums = np.array([np.bincount(places, values, size) for values in (None, *once)], float)
    return target.cells(sums.reshape(len(sums), target.slices, predictor.size))


def candidates_of(target, predictor, tables):
    """Search each of some tables of one predictor as the root of a tree of its own."""
    floors = [SizeFloor.of(target, target.totals(table.sum(axis=2))) for table in tables]
    by_node = Splitter(target, [predictor]).evaluate(np.stack(tables, axis=2), floors)
    return [each for found in by_node for each in found]


def share_that_split(target, shares, draw, *, runs=1000, kind=Kind.NOMINAL):
    """Return how often a root splits on one predictor. ``draw(random, shares)`` gives a run's rows or cells."""
    random, predictor = np.random.default_rng(0), coded(len(shares), kind)
    drawn = (draw(random, shares) for _ in range(runs))
    tables = [cells_of(target, predictor, **each) if isinstance(each, dict) else each for each in drawn]
    found = [each.candidate for each in candidates_of(target, predictor, tables)]
    return sum(each.groups > 1 and each.log_p_adjusted <= np.log(0.05) for each in found) / runs
