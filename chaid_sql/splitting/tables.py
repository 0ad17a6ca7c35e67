"""A batch of tables, each one predictor at one node, so that numpy works on all of them at once."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chaid_sql.model.cells import CASES, Cells
from chaid_sql.targets.tails import Floats

Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Tables:
    """``cells`` has the shape ``(measure, slice, table, category)``; short tables are padded with empty categories.

    Where a table is ``floating``, it is ordered and its last category holds missing values, which have no place in the
    order. A grouping of the batch is an array of labels, ``(table, category)``, that gives each category the first
    category of its group.
    """

    cells: Cells
    ordered: Flags
    floating: Flags

    @property
    def present(self) -> Flags:
        present: Flags = self.cells[CASES].sum(axis=0) > 0
        return present

    def ungrouped(self) -> Indices:
        """Return the labels that leave every category on its own."""
        return np.tile(np.arange(self.cells.shape[3]), (self.cells.shape[2], 1))


def add_up(cells: Cells, labels: Indices, width: int | None = None) -> Cells:
    """Add each category's cells into the place that its label names, in tables of that ``width`` or of their own."""
    count, width = len(labels), width or labels.shape[1]
    places = (labels + np.arange(count)[:, None] * width).ravel()
    layers = cells.reshape(-1, labels.size)
    summed = np.empty((len(layers), count * width))
    for layer, own in zip(layers, summed, strict=True):
        own[:] = np.bincount(places, layer, len(own))
    return summed.reshape(*cells.shape[:2], count, width)


def log_alpha(alpha: float) -> float:
    """Return the logarithm of a level of significance, which may be 0."""
    return math.log(alpha) if alpha > 0 else -math.inf


def tolerance(score: Floats) -> Floats:
    """How near two scores must be to count as tied: nine digits of p, widened for the rounding of a huge log p."""
    return 1e-9 + 1e-11 * np.minimum(np.abs(score), 1e30)


def first_largest(scores: Floats) -> Indices:
    """Return, along the last axis, the first position whose score ties with the largest."""
    top = scores.max(axis=-1, keepdims=True)
    first: Indices = (scores >= top - tolerance(top)).argmax(axis=-1)
    return first
