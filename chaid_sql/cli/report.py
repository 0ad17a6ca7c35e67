"""``chaid-sql report``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import chaid_sql
from chaid_sql.cli import options as shared
from chaid_sql.cli.data import opened
from chaid_sql.cli.flags import CONNECTION, READING, keywords_of, with_flags
from chaid_sql.cli.options import option
from chaid_sql.model.errors import InputError

# By a file's ending: the tree's method that writes it, and the keywords that this takes.
_WRITERS = {
    ".html": ("to_html", {"title", "test", "dialect"}),
    ".htm": ("to_html", {"title", "test", "dialect"}),
    ".pptx": ("to_pptx", {"title", "test"}),
    ".xlsx": ("to_xlsx", {"title", "test", "dialect"}),
    ".svg": ("to_svg", {"direction"}),
    ".dot": ("to_dot", {"direction"}),
    ".mmd": ("to_mermaid", {"direction"}),
    ".pmml": ("to_pmml", set()),
}


@with_flags("focus", *READING, *CONNECTION)
def report(
    tree: shared.TreeFile,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help=f"A file that ends in {', '.join(_WRITERS)}. Default: TREE.html."
        ),
    ] = None,
    title: Annotated[str | None, option("The report's heading.", "TEXT")] = None,
    direction: Annotated[str | None, option("The way a picture grows: right (the default) or down.", "NAME")] = None,
    test: Annotated[str | None, option("Set this source's figures beside training's.", "SOURCE")] = None,
    config: shared.Config = None,
    **flags: Any,
) -> None:
    """Write a saved tree as a report, a deck, a workbook or a picture."""
    loaded = chaid_sql.load(tree).with_focus(keywords_of(flags).get("focus"))
    output = output or tree.with_suffix(".html")
    ending = output.suffix.lower()
    if ending not in _WRITERS:
        raise InputError(f"There is no kind of report that ends in {ending!r}. There are: {', '.join(_WRITERS)}.")
    method, taken = _WRITERS[ending]
    given = {"title": title, "direction": direction, "dialect": flags["dialect"]}
    if test and "test" not in taken:
        raise InputError(f"Only an HTML report, a deck or a workbook has room for --test, not {output}.")
    if direction and "direction" not in taken:
        raise InputError(f"Only a picture or a diagram takes --direction, not {output}.")
    if test:
        with opened(test, flags | {"focus": None}) as data:
            given["test"] = loaded.evaluate(data.conn, data.source, **data.keywords)
            given["dialect"] = data.keywords.get("dialect")
    getattr(loaded, method)(output, **{name: value for name, value in given.items() if name in taken and value})
    print(f"Wrote {output}")
