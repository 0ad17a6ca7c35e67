"""Several predictors' codes as the digits of one integer, so that one GROUP BY tabulates them all."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class Packing:
    """``sizes`` counts each predictor's codes. ``packs`` lists each pack's predictors, lowest digit first."""

    sizes: tuple[int, ...]
    packs: tuple[tuple[int, ...], ...]

    @staticmethod
    def within(sizes: Sequence[int], capacity: float) -> "Packing":
        """Pack first-fit, largest first. A predictor with more codes than the capacity is a pack of its own."""
        packs: list[list[int]] = []
        filled: list[int] = []
        for predictor in sorted(range(len(sizes)), key=lambda each: -sizes[each]):
            at = next((at for at, size in enumerate(filled) if size * sizes[predictor] <= capacity), len(packs))
            if at == len(packs):
                packs.append([])
                filled.append(1)
            packs[at].append(predictor)
            filled[at] *= sizes[predictor]
        return Packing(tuple(sizes), tuple(map(tuple, packs)))

    def size(self, pack: int) -> int:
        return math.prod(self.sizes[predictor] for predictor in self.packs[pack])

    @cached_property
    def places(self) -> dict[int, tuple[int, int]]:
        """For each predictor, its pack and the stride of its digit."""
        return {
            predictor: (pack, math.prod(self.sizes[lower] for lower in members[:at]))
            for pack, members in enumerate(self.packs)
            for at, predictor in enumerate(members)
        }
