"""The one Jinja environment. It escapes every value."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from chaid_sql.analysis.wording import printable
from chaid_sql.report import captions, cards, colours, layout, typeset

_LONG_WORD = re.compile(r"\S{27,}")
# A piece of a long word: up to a separator if there is one near, or else as much as fits a narrow column.
_PIECE = re.compile(r".{1,20}[_./]|.{1,20}")


def render(template: str, **values: Any) -> str:
    return environment().get_template(template).render(values)


@cache
def environment() -> Environment:
    """Return the environment of the report's templates. Another package can overlay it with its own."""
    jinja = Environment(
        loader=PackageLoader("chaid_sql.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    jinja.globals.update(captions=captions, colours=colours, FONTS=typeset.FONTS)
    jinja.globals.update(WIDTH=cards.WIDTH, TWIG=layout.TWIG, GAP=layout.GAP, REACH=layout.REACH)
    jinja.filters.update(printable=printable, breakable=_breakable)
    return jinja


def _breakable(text: str) -> Markup:
    """Escape text, and mark where its very long words may break. A browser then never has to break a short one."""
    pieces, start = [], 0
    for word in _LONG_WORD.finditer(text):
        for piece in list(_PIECE.finditer(text, word.start(), word.end()))[:-1]:
            pieces.append(text[start : piece.end()])
            start = piece.end()
    return Markup("<wbr>").join([*pieces, text[start:]])
