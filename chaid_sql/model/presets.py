"""What it takes to grow another program's tree."""

import dataclasses
from dataclasses import dataclass
from enum import StrEnum
from typing import Any


@dataclass(frozen=True)
class Rules:
    """The points on which SPSS differs from our defaults. A preset turns them all on, and a saved tree keeps them."""

    # Plain equal-count bins, in which a very common value may swallow its neighbours.
    spss_bins: bool = False
    # Weights change the expected counts, and the tests ignore the variance that they add.
    influence_weights: bool = False
    # A fractional frequency is rounded, not refused.
    rounds_frequencies: bool = False
    # A group is large enough by its cases alone, however rare the target.
    plain_size_floor: bool = False
    # CART takes its best split whatever the children's sizes, and stops if one is too small.
    crt_ignores_sizes: bool = False
    # A label is fetched even if only a handful of cases hold it.
    keeps_rare_labels: bool = False


SPSS_RULES = Rules(**{each.name: True for each in dataclasses.fields(Rules)})


class Preset(StrEnum):
    """A program whose rules and defaults can be followed: SPSS Statistics or SPSS Modeler."""

    SPSS = "spss"
    MODELER = "modeler"

    def defaults(self, *, is_chaid: bool) -> dict[str, Any]:
        """Return the settings that the program starts from, for CHAID or else for its CRT."""
        settings: dict[str, Any] = {"rules": SPSS_RULES, "bins": 10 if is_chaid else 100}
        if self is Preset.MODELER:
            return settings | {"max_depth": 5, "min_parent": 0.02, "min_child": 0.01}
        return settings | {"max_depth": 3 if is_chaid else 5, "min_parent": 100.0, "min_child": 50.0}
