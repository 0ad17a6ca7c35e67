"""Office's number formats, so that a number stays a number and still looks as it does in the report."""

import re
from collections.abc import Sequence

_DECIMALS = re.compile(r"\.(\d+)(?:e-(\d+))?")
# Excel keeps no more digits than this.
_MOST_DECIMALS = 15


def number_format(shown: Sequence[str], *, is_share: bool = False) -> str:
    """Return the format that suits numbers which the report shows as these texts."""
    found = [match for text in shown if (match := _DECIMALS.search(text))]
    decimals = max((len(match[1]) + int(match[2] or 0) for match in found), default=0)
    pattern = "#,##0." + "0" * min(decimals, _MOST_DECIMALS) if decimals else "#,##0"
    if is_share or any(text.endswith(("%", " pts")) for text in shown):
        pattern += "%"
    if any(text.startswith("+") for text in shown):
        return f"+{pattern};-{pattern};{pattern}"
    return pattern
