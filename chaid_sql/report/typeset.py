"""Fit text to a width without a font at hand."""

import unicodedata
from functools import lru_cache

# These share their glyph widths, and every system has one of them.
FONTS = "Arial, Helvetica, 'Liberation Sans', Arimo, sans-serif"

# Widths in ems, each the widest of its group in the bold face. The regular face is narrower.
_GROUPS = {
    0.28: " ',./I\\ijl|",
    0.34: "!()-:;[]`ft²·",
    0.4: "*r{}",
    0.56: '"#$0123456789J_aceksvxyz≤',
    0.62: "+<=>?FLTZ^bdghnopqu~×χ",
    0.73: "&ABCDEHKNPRSUVXY",
    0.78: "GOQw",
    0.89: "%Mm",
}
_WIDTHS = {character: width for width, characters in _GROUPS.items() for character in characters}


def width_of(text: str, size: float) -> float:
    """Return a width that the text will not exceed at that font size."""
    return size * sum(map(_ems, text))


def shortened(text: str, size: float, width: float) -> str:
    """Cut the middle out of text that is too wide. Labels that start alike mostly end differently."""
    if width_of(text, size) <= width:
        return text
    half = (width - size) / 2
    return f"{text[: _fitting(text, size, half)]}…{_tail(text, size, half)}"


def wrapped(text: str, size: float, width: float, most: int | None = None) -> list[str]:
    """Break text into lines, between words where possible. With ``most`` lines, the last shows how the text ends."""
    lines: list[str] = []
    while (end := _fitting(text, size, width)) < len(text):
        if len(lines) + 1 == most:
            return [*lines, f"…{_tail(text, size, width - size)}"]
        space = text.rfind(" ", 1, end + 1)
        lines.append(text[: space if space > 0 else end])
        text = text[space + 1 if space > 0 else end :]
    return [*lines, text]


def _fitting(text: str, size: float, width: float) -> int:
    """Count the leading characters that fit."""
    room = width / size
    for count, character in enumerate(text):
        room -= _ems(character)
        if room < -1e-9:
            return count
    return len(text)


def _tail(text: str, size: float, width: float) -> str:
    return text[len(text) - _fitting(text[::-1], size, width) :]


@lru_cache(maxsize=4096)
def _ems(character: str) -> float:
    if unicodedata.combining(character):
        return 0.0
    if unicodedata.east_asian_width(character) in "WF" or unicodedata.category(character) == "So":
        return 1.3
    unaccented = unicodedata.normalize("NFD", character)[0]
    return _WIDTHS.get(unaccented, 0.85 if character.islower() else 1.05)
