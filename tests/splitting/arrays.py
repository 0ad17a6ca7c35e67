"""Targets and splits from plain arrays, with no database."""

import numpy as np

from chaid_sql.model.settings import Settings
from chaid_sql.model.values import ValueType
from chaid_sql.model.variables import Kind, Variable
from chaid_sql.splitting.floor import SizeFloor
from chaid_sql.splitting.splitter import Splitter
from chaid_sql.targets.design import Design
from chaid_sql.targets.registry import make_target

PLAIN = Design()


def coded(size, kind=Kind.NOMINAL, name="x"):
    return Variable(name, ValueType.INTEGER, kind=kind, values=tuple(range(size)))


def class_target(classes, design=PLAIN, kind=Kind.NOMINAL, **options):
    return make_target(coded(classes, kind, "y"), Settings("y", **options), design=design)


def mean_target(design=PLAIN, **options):
    return make_target(Variable("y", ValueType.FLOAT, kind=Kind.CONTINUOUS), Settings("y", **options), design=design)


def summed(measures, slices, slice_count, codes, code_count):
    """Total each measure's values by slice and code, as cells of shape (measure, slice, code)."""
    places = slices * code_count + codes
    sums = [np.bincount(places, values, slice_count * code_count) for values in measures]
    return np.array(sums, float).reshape(-1, slice_count, code_count)


def outcomes(target, predictor, tables):
    """Split nodes that each have one predictor's cells, each as the root of a tree, and return the candidates."""
    floors = [SizeFloor.of(target, target.totals(table.sum(axis=2))) for table in tables]
    return [found for [found] in Splitter(target, [predictor]).evaluate(np.stack(tables, axis=2), floors)]
