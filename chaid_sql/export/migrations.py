"""The steps that bring a saved tree of an older format up to date.

A new field needs no step if its default is what older files meant. Any other change to the model adds a step to
``_STEPS``, which raises the format's version, and adds files of the new version to the tests.
"""

from collections.abc import Callable
from typing import Any

Document = dict[str, Any]


def _from_version_1(document: Document) -> Document:
    """Release 0.1 had no presets. It followed SPSS's rules, except in CART, and drew a holdout by whole rows."""
    rules = {
        "spss_bins": True,
        "influence_weights": True,
        "rounds_frequencies": True,
        "plain_size_floor": True,
        "keeps_rare_labels": True,
        "hashes_every_column": True,
    }
    return document | {"settings": document.get("settings", {}) | {"rules": rules}}


_STEPS: list[Callable[[Document], Document]] = [_from_version_1]

VERSION = len(_STEPS) + 1


def migrated(document: Document, version: int) -> Document:
    """Return a document of some format version in the present one."""
    for step in _STEPS[version - 1 :]:
        document = step(document)
    return document
