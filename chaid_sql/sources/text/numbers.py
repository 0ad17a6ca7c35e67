"""Numbers as people write them: with either decimal mark, thousands separators, a currency or a percent sign."""

import re
from functools import cache

UNIT = r"[A-Z]{0,2}\$|[€£¥￥₹₩₽₺₪₦₱%]|EUR|USD|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|CZK|kr\.?|zł|Kč|Ft"
# Statistical offices mark a figure as provisional, estimated and so on, as Eurostat does in "12.5 p".
FLAG = r" [bdeprsu]{1,3}|[*†]{1,3}"
# Besides the point or the comma, these may stand between thousands.
GROUPING = " '’\u00a0\u202f"
INFINITY = r"(?i:[-+]?inf(?:inity)?)"

_BLANK = "[ \u00a0\u202f]*"


def other_mark(decimal_mark: str) -> str:
    return "," if decimal_mark == "." else "."


def number_pattern(decimal_mark: str, unit: str, *, is_whole: bool = False) -> str:
    """Return a pattern, for Python and DuckDB alike, of the numbers that have this decimal mark and unit."""
    separator = f"[{GROUPING}{other_mark(decimal_mark)}]"
    digits = rf"(?:0|[1-9]\d*|[1-9]\d{{0,2}}(?:{separator}\d{{2,3}})*{separator}\d{{3}})"
    if not is_whole:
        digits = rf"(?:{digits}(?:[{decimal_mark}]\d*)?|[{decimal_mark}]\d+)(?:[eE][-+]?\d+)?"
    before, after = "[-+−–(]?", "[-)]?"
    if unit:
        before, after = f"{before}(?:(?:{unit}){_BLANK}[-−(]?)?", f"(?:\\)?{_BLANK}(?:{unit}))?{after}"
    number = f"{before}{digits}{after}(?:{FLAG})?"
    # A spreadsheet's accounting format writes zero as a dash beside the currency.
    return f"{number}|(?:{unit}){_BLANK}-|-{_BLANK}(?:{unit})" if unit else number


@cache
def decimal_marks(shape: str) -> frozenset[str]:
    """Return the decimal marks under which a shape is a number: both for 9.999, and none for 099 or 9-9."""
    if re.fullmatch(INFINITY, shape):
        return frozenset(".,")
    # Telephone numbers, and whole numbers too long to hold exactly, are codes.
    if re.fullmatch(r"\+9{8,}|-?9{19,}", shape):
        return frozenset()
    return frozenset(mark for mark in ".," if re.fullmatch(number_pattern(mark, UNIT), shape))


def unit_of(shape: str) -> str:
    return "".join(re.findall(UNIT, shape))


def is_flagged(shape: str) -> bool:
    return bool(re.search(f"(?:{FLAG})$", shape))


def is_plain(shape: str) -> bool:
    """Say whether a cast reads a shape as it stands, given a decimal point."""
    return shape != "-0" and bool(re.fullmatch(rf"-?[\d.]+(?:[eE][-+]?\d+)?|{INFINITY}", shape))


def is_whole(shape: str, decimal_mark: str) -> bool:
    return bool(re.fullmatch(number_pattern(decimal_mark, UNIT, is_whole=True), shape)) and shape.count("9") <= 18
