"""What is asked about a column, and what comes back."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from chaid_sql.model.values import Value, ValueType
from chaid_sql.model.variables import Variable

ANY_NUMBER = 2**62
# A column with no more values than this is no identifier.
FEW_VALUES = 10


class Verdict(IntEnum):
    """Why a column's values stayed in the database. The templates give these numbers."""

    NONE = 0
    TOO_MANY = 1
    UNIQUE = 2
    WORDY = 3
    COUNTER = 4
    TIMES_AS_TEXT = 5
    SUSPECT = 6
    LONG_NUMBERS = 7


@dataclass(frozen=True)
class ProfileRequest:
    """What to find out about a column.

    Up to ``kept`` values come back as they are. Past that come the commonest ones or, with ``bins``, the breaks.
    """

    variable: Variable
    type_name: str
    kept: int
    bins: int = 0
    # No value comes back from a column with more values than this, or with this many to a hundred cases.
    most: int = ANY_NUMBER
    unique_percent: int = 101
    # Whether to look for addresses, prose, running numbers and the like.
    detects_identifiers: bool = False
    # A file wrote it as an amount, such as 1,500, so it is no running number.
    is_amount: bool = False
    # Whether a label that only a handful of cases hold stays in the database.
    pools_rare_labels: bool = False

    @property
    def name(self) -> str:
        return self.variable.name

    @property
    def is_capped(self) -> bool:
        return self.most < ANY_NUMBER


@dataclass(frozen=True)
class ColumnProfile:
    """The answer to a request. ``values`` are sorted, and empty if there is a verdict.

    For a binned column, ``distinct`` is only known to be at least this. ``commonest`` is the share of the largest
    category or bin, and ``codes`` are the values that look like codes for a missing answer.
    """

    values: tuple[Value, ...] = ()
    distinct: int = 0
    has_missing: bool = False
    verdict: Verdict = Verdict.NONE
    commonest: float = 0.0
    codes: tuple[int, ...] = ()


Profiles = dict[str, ColumnProfile]


def batches(requests: Sequence[ProfileRequest], most_items: int) -> Iterator[list[ProfileRequest]]:
    """Group the requests whose values can share a column of one statement's result."""
    families = defaultdict(list)
    for request in requests:
        families[_family(request)].append(request)
    for members in families.values():
        for start in range(0, len(members), most_items):
            yield members[start : start + most_items]


def _family(request: ProfileRequest) -> object:
    if request.variable.value_type is not ValueType.DECIMAL:
        return request.variable.value_type
    # A common scale could round decimals, so only those whose type states the same one go together.
    return request.type_name if "(" in request.type_name else request.name
