"""The keywords of ``grow`` as type checkers and editors see them.

Here they have only the types that a caller may give. Their defaults, checks and help are declared in ``Settings`` and
``RunOptions``, and a test holds the two lists of names together.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from typing import Any, Literal, TypedDict, TypeVar, get_type_hints

from chaid_sql.model.errors import InputError, unknown_name
from chaid_sql.model.run_options import grow_options

Function = TypeVar("Function", bound=Callable[..., Any])


class ReadKeywords(TypedDict, total=False):
    """The keywords of every call that reads a source."""

    where: str | None
    sheet: str | int | None
    reader: Mapping[str, Any] | None
    dialect: str | None
    temp_tables: bool | None
    max_bytes: float | str | None
    progress: bool | Callable[[str], Any] | None


class EditKeywords(ReadKeywords, total=False):
    """The keywords of a call that grows part of a tree again."""

    alpha_merge: float | None
    alpha_split: float | None
    alpha_resplit: float | None
    bonferroni: bool | Literal["all"] | None
    min_parent: float | None
    min_child: float | None
    max_children: int | None
    min_effect: float | None


class GrowKeywords(EditKeywords, total=False):
    """The keywords of ``grow``."""

    predictors: Iterable[str] | None
    exclude: Iterable[str] | None
    kinds: Mapping[str, str | Iterable[Any]] | None
    bins: int | Mapping[str, int | Iterable[Any]] | None
    max_categories: int | None
    first: str | None
    missing: Mapping[str, Any] | None
    labels: Mapping[str, str] | None
    value_labels: Mapping[str, Mapping[Any, str]] | None
    frequency: str | None
    weight: str | None
    cluster: str | None
    strata: str | None
    sample: float | None
    by: str | None
    compare: str | None
    baseline: object
    per: str | None
    preset: Literal["spss", "modeler"] | None
    method: Literal["chaid", "exhaustive", "cart", "id3", "c45"] | None
    statistic: Literal["pearson", "likelihood_ratio"] | None
    max_depth: int | None
    complexity: float | None
    confidence: float | None
    holdout: float | str | None
    folds: int | None
    key: str | None
    seed: int | None
    focus: object
    costs: object


def spelled_out(keywords: type, *, with_defaults: bool = False) -> Callable[[Function], Function]:
    """Make a decorator that lists ``**options`` one by one for ``help``, notebooks and ``inspect.signature``."""
    types = get_type_hints(keywords)
    listed = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=_plain(option.default) if with_defaults else None,
            annotation=types[name],
        )
        for name, option in grow_options().items()
        if name in types
    ]

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
        function.__signature__ = signature.replace(parameters=[*own, *listed])  # type: ignore[attr-defined]
        return function

    return decorate


def refuse_others(given: Mapping[str, Any], keywords: type, call: str) -> None:
    """Refuse a keyword that a call does not take."""
    known = list(get_type_hints(keywords))
    for name in given:
        if name not in known and name in grow_options():
            raise InputError(f"{call} cannot take {name}. It takes {', '.join(known)}.")
        if name not in known:
            raise unknown_name("option", name, known)


def _plain(default: Any) -> Any:
    if isinstance(default, Enum):
        return default.value
    return None if default in ((), {}) else default
