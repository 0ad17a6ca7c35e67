"""The one Jinja environment. It escapes every value."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from chaid_sql.analysis.wording import printable
from chaid_sql.report import captions, cards, colours, layout, typeset


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("chaid_sql.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(captions=captions, colours=colours, FONTS=typeset.FONTS)
    environment.globals.update(WIDTH=cards.WIDTH, TWIG=layout.TWIG, GAP=layout.GAP, REACH=layout.REACH)
    environment.filters.update(printable=printable, percent=captions.percent, figure=captions.figure)
    return environment
