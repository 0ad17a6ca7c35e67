"""The limits by which ``evaluate`` can fail a run."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from chaid_sql.model.errors import InputError

if TYPE_CHECKING:
    from chaid_sql import Evaluation


@dataclass(frozen=True)
class Limits:
    """Each limit under the name of its flag, or None where it was not given."""

    max_risk: float | None
    min_auc: float | None
    min_r_squared: float | None
    max_drift: float | None
    max_predictor_drift: float | None
    max_unseen: float | None

    def __post_init__(self) -> None:
        for name, limit in self._given().items():
            # Put this way round, the test refuses NaN too.
            if not limit >= 0:
                raise InputError(f"{_flag(name)} must be a number from 0 up, not {limit}.")
            if limit > 1 and name in ("min_auc", "min_r_squared", "max_unseen"):
                raise InputError(f"{_flag(name)} is a share from 0 to 1, not {limit:g}.")

    def failures(self, result: "Evaluation") -> list[str]:
        """Return a sentence for each limit that an evaluation passes."""
        failures = []
        for name, limit in self._given().items():
            what, figure = _figure(name, result)
            if figure is None and not result.has_target:
                target = result.model.target.name
                raise InputError(f"{_flag(name)} needs the target, and the source has no value of {target!r}.")
            if figure is None:
                raise InputError(f"This tree has no {what}, so {_flag(name)} cannot be checked.")
            if math.isnan(figure):
                failures.append(f"The {what} cannot be worked out from these cases.")
            elif name.startswith("min_") and figure < limit:
                failures.append(f"The {what} is {figure:.4g}, below {limit:g}.")
            elif name.startswith("max_") and figure > limit:
                failures.append(f"The {what} is {figure:.4g}, above {limit:g}.")
        return failures

    def _given(self) -> dict[str, float]:
        return {name: limit for name, limit in vars(self).items() if limit is not None}


def _figure(limit: str, result: "Evaluation") -> tuple[str, float | None]:
    """Return the name and the value of the figure that a limit is about."""
    match limit:
        case "max_risk":
            return "risk", result.risk
        case "min_auc":
            return "AUC", result.auc
        case "min_r_squared":
            return "R²", result.r_squared
        case "max_drift":
            return "stability index", result.stability_index
        case "max_unseen":
            unseen = max((each.new_values + each.new_missing for each in result.counted.unseen), default=0)
            return "share of unseen values", unseen / result.n
        case _:
            return _worst_predictor(result)


def _worst_predictor(result: "Evaluation") -> tuple[str, float | None]:
    records = result.to_dict()["drift"]
    if not records:
        return "stability index of the predictors", 0.0
    # The predictors come worst first. A tree of format 1 did not keep their shares, and gives None.
    return f"stability index of {records[0]['predictor']!r}", records[0]["stability_index"]


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
