"""Write the parts of the manual that come from the code: the tables of options.md, and all of api.md.

Run ``python docs/generate.py`` after changing an option or a public docstring. A test fails until you do.
"""

import inspect
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import chaid_sql
from chaid_sql.model.checks import Number
from chaid_sql.model.options import Option, Topic
from chaid_sql.model.run_options import grow_options
from chaid_sql.sklearn import ChaidClassifier, ChaidRegressor

DOCS = Path(__file__).parent

API_HEADING = """# API reference

This page is made from the docstrings by `docs/generate.py`. Where a signature ends in `**options`, they are those of
the [options](options.md) that are listed under it.
"""


def options_page() -> str:
    """Return options.md, with a fresh table under each topic's heading."""
    page = (DOCS / "options.md").read_text(encoding="utf-8")
    for topic in Topic:
        rows = [
            f"| `{name}` | {option.default_text()} | {option.help}{_range(option)} |\n"
            for name, option in grow_options().items()
            if option.topic is topic
        ]
        before, after = re.split(rf"^## {topic}\n\n(?:\|.*\n)*", page, flags=re.MULTILINE)
        page = f"{before}## {topic}\n\n| option | default | meaning |\n|---|---|---|\n{''.join(rows)}{after}"
    return page


def _range(option: Option) -> str:
    """Give a number's range, unless its upper end is only there to refuse nonsense."""
    check = option.check
    return f" From {check.low:g} to {check.high:,g}." if isinstance(check, Number) and check.high < 1e6 else ""


def api_page() -> str:
    """Return api.md: the functions, the classes, then the errors."""
    public = [getattr(chaid_sql, name) for name in chaid_sql.__all__]
    functions = [each for each in public if inspect.isfunction(each)]
    errors = [each for each in public if inspect.isclass(each) and issubclass(each, Exception)]
    classes = [each for each in public if each not in (*functions, *errors)]
    parts = [API_HEADING, "## Functions\n", *(_entry(each.__name__, each) for each in functions)]
    for each in (*sorted(classes, key=lambda each: each is not chaid_sql.Tree), ChaidClassifier, ChaidRegressor):
        parts += [f"## {each.__name__}\n\n{_text(each)}\n", *_members(each)]
    parts.append("## Errors\n")
    parts += [f"### {each.__name__}\n\n{_text(each)} It derives from `{each.__base__.__name__}`.\n" for each in errors]
    return "\n".join(parts)


def _members(owner: type) -> Iterator[str]:
    """Describe the public methods and properties that this package gives a class, in the order of their source."""
    for base in reversed(owner.__mro__):
        for name, member in vars(base).items():
            if name.startswith("_") or not base.__module__.startswith("chaid_sql"):
                continue
            if isinstance(member, property):
                yield f"### {owner.__name__}.{name}\n\n{_text(member)}\n"
            elif inspect.isfunction(member) or isinstance(member, staticmethod):
                yield _entry(f"{owner.__name__}.{name}", getattr(owner, name))


def _entry(title: str, function: Callable[..., Any]) -> str:
    code = function.__code__
    written = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    shown = [each.replace(annotation=each.empty) for each in parameters if each.name in written]
    options = [each.name for each in parameters if each.name not in written]
    if options:
        shown.append(inspect.Parameter("options", inspect.Parameter.VAR_KEYWORD))
    entry = f"### {title}\n\n`{function.__name__}{inspect.Signature(shown)}`\n\n{_text(function)}\n"
    if options:
        listed = "all" if len(options) >= len(grow_options()) - 1 else ", ".join(f"`{name}`" for name in options)
        entry += f"\nOptions: {listed}.\n"
    return entry


def _text(documented: object) -> str:
    if not documented.__doc__:
        raise SystemExit(f"{documented} is public, and has no docstring.")
    return inspect.cleandoc(documented.__doc__).replace("``", "`")


PAGES = {"options.md": options_page, "api.md": api_page}

if __name__ == "__main__":
    for name, made in PAGES.items():
        (DOCS / name).write_text(made(), encoding="utf-8")
