"""Dates and times as people write them: from a shape such as 99/99/9999 to a pattern such as %d/%m/%Y."""

import re
from functools import cache
from typing import NamedTuple

# In English, German, Dutch, French, Spanish and Italian, in full and as spreadsheets shorten them.
MONTHS = {
    "Jan": "januar[iy]?|janvier|enero|gennaio|janv?|ene|gen",
    "Feb": "februar[iy]?|février|febrero|febbraio|feb|févr",
    "Mar": "march|märz|maart|mars|marzo|mar|mär|mrz|mrt",
    "Apr": "aprile?|a[bv]ril|a[pbv]r",
    "May": "mayo?|mai|mei|maggio|mag",
    "Jun": "june|junio?|juin|giugno|jun|giu",
    "Jul": "july|julio?|juillet|luglio|juil|jul|lug",
    "Aug": "august(?:us)?|août|agosto|aug|ago",
    "Sep": "september|septi?embre|settembre|sept?|set",
    "Oct": "o[ck]tober|oct[ou]bre|ottobre|o[ckt]t",
    "Nov": "november|novi?embre|nov",
    "Dec": "de[cz]ember|décembre|dici?embre|de[cz]|déc|dic",
}
_ANY_MONTH = "|".join(MONTHS.values())
_DAYS = "monday|tuesday|wednesday|thursday|friday|saturday|sunday"
_SHORT_DAYS = "|".join(name[:3] for name in _DAYS.split("|"))
DATE_WORDS = f"(?i:{_ANY_MONTH}|{_DAYS}|{_SHORT_DAYS}|am|pm|utc|gmt)"

_TIME = re.compile(
    r"99?:99(?P<seconds>:99(?P<fraction>\.9+)?)?(?P<half> ?(?i:am|pm))?"
    r"(?P<zone> ?(?:Z|UTC|GMT(?:[-+]99?(?::99)?)?|[-+]99(?::?99)?))?$"
)
_WORDS = {rf"(?:{_ANY_MONTH})\.?": "%b", _SHORT_DAYS: "%a", _DAYS: "%A"}
# The forms of a date, and what its numbers are in turn. A and B are the day and the month, in either order.
_FORMS = {
    r"9999([-/.])99?(?:\1)99?": "Ymd",
    r"99?([-/.] ?)99?(?:\1)9999": "ABY",
    r"99?([-/.])99?(?:\1)99": "ABy",
    r"99?\.?[- /]?%b[-., /]*9999": "dY",
    r"99?\.?[- /]?%b[-., /]*99": "dy",
    r"%b[- ]99?,?[- ]9999": "dY",
    r"%b[- ]9999": "Y",
}
ORDERS = {"day first": ("d", "m"), "month first": ("m", "d")}


class DateShape(NamedTuple):
    """``pattern`` is for strptime, with {A} and {B} for a day and month whose order is open. A cast reads ISO."""

    pattern: str
    sql_type: str
    is_iso: bool

    @property
    def needs_order(self) -> bool:
        return "{A}" in self.pattern

    def in_order(self, order: str) -> str:
        first, second = ORDERS[order]
        return self.pattern.format(A=f"%{first}", B=f"%{second}")


@cache
def date_shape(shape: str) -> DateShape | None:
    """Read a shape as a date, a time or both, or return None."""
    shape = shape.replace("0", "9")
    time = _TIME.search(shape)
    before = shape[: time.start()] if time else shape
    clock = _clock_pattern(time) if time else ""
    if time and not before:
        return None if time["zone"] else DateShape(clock, "TIME", is_iso=not time["half"])
    day = before.rstrip(" ,T:") if time else before
    gap = before[len(day) :]
    for words, directive in _WORDS.items():
        day = re.sub(rf"(?i)(?<![^\W\d]|%)(?:{words})(?![^\W\d])", directive, day)
    fields = next((fields for form, fields in _FORMS.items() if re.fullmatch(f"(?:%[aA],? )?{form}", day)), None)
    if fields is None or (time and not gap):
        return None
    is_iso = day == "9999-99-99" and gap in ("", " ", "T") and not (time and (time["half"] or "GMT" in time[0]))
    for field in fields:
        day = re.sub("9+", f"{{{field}}}" if field in "AB" else f"%{field}", day, count=1)
    if not time:
        return DateShape(day, "DATE", is_iso)
    return DateShape(day + gap + clock, "TIMESTAMPTZ" if time["zone"] else "TIMESTAMP", is_iso)


def needs_translation(shape: str) -> bool:
    """Say whether a shape names a month in any other way than by its first three letters in English."""
    names = re.findall(rf"(?i)(?<![^\W\d])(?:{_ANY_MONTH})(?![^\W\d])\.?", shape)
    return any(name.title() not in MONTHS for name in names)


def order_of(pattern: str) -> str | None:
    """Say whether a pattern starts with the day or with the month."""
    return next(
        (order for order, fields in ORDERS.items() if re.match(f"%-?{fields[0]}.*%-?{fields[1]}", pattern)), None
    )


def _clock_pattern(time: re.Match[str]) -> str:
    pattern = "%I:%M" if time["half"] else "%H:%M"
    if time["seconds"]:
        pattern += ":%S.%f" if time["fraction"] else ":%S"
    pattern += re.sub(r"\w+", "%p", time["half"] or "")
    return pattern + re.sub(r"[-+].*", "%z", re.sub("GMT.*", "%Z", time["zone"] or ""))
