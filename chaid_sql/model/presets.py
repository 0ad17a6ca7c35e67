"""What it takes to grow another program's tree."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any


@dataclass(frozen=True)
class Rules:
    """The points on which SPSS, or an older release, differs from our defaults. A saved tree keeps its own."""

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
    # A drawn holdout hashes all the source's columns, not only those in use. Only trees of format 1 do so.
    hashes_every_column: bool = False


SPSS_RULES = Rules(
    spss_bins=True,
    influence_weights=True,
    rounds_frequencies=True,
    plain_size_floor=True,
    crt_ignores_sizes=True,
    keeps_rare_labels=True,
)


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
