"""The flags for the library's options, made from their declarations."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from chaid_sql.cli import options as shared
from chaid_sql.cli import parsing
from chaid_sql.model import checks
from chaid_sql.model.options import Option
from chaid_sql.model.run_options import grow_options

Function = TypeVar("Function", bound=Callable[..., Any])

GROWING = tuple(grow_options())
READING = ("where", "sheet", "reader", "dialect", "temp_tables", "max_bytes", "progress")
DBT_CONNECTION = ("project_dir", "profiles_dir", "dbt_target")
CONNECTION = ("db", *DBT_CONNECTION)

_CONNECTION_FLAGS = {
    "db": shared.Database,
    "project_dir": shared.ProjectDir,
    "profiles_dir": shared.ProfilesDir,
    "dbt_target": shared.DbtTarget,
}


@dataclass(frozen=True)
class Form:
    """How an option is typed on the command line. ``read`` gets the flag and what Typer found, as ``type``."""

    metavar: str | None
    type: Any = str
    read: Callable[[str, Any], Any] = lambda flag, value: value
    example: str = ""


def _number(flag: str, text: str) -> Any:
    return parsing.number(text)


# The options whose form does not follow from their check.
_FORMS = {
    "predictors": Form("A,B", list[str], parsing.names),
    "exclude": Form("A,B", list[str], parsing.names),
    "kinds": Form("COLUMN=KIND", list[str], parsing.kinds, "size=S,M,L"),
    "bins": Form("N", list[str], parsing.bins, "age=5, or age=18,40,65"),
    "missing": Form("COLUMN=CODES", list[str], parsing.missing, "q1=88,99"),
    "labels": Form("COLUMN=TEXT", list[str], parsing.pairs, "q1=Age"),
    "value_labels": Form("COLUMN=LABELS", list[str], parsing.value_labels, "sex=1:Male,2:Female"),
    "where": Form("SQL"),
    "sample": Form("N", str, _number),
    "min_parent": Form("N", str, _number),
    "min_child": Form("N", str, _number),
    "baseline": Form("VALUE"),
    "bonferroni": Form("[all]", str, lambda flag, text: parsing.parsed(text.lower()), "--no-bonferroni"),
    "holdout": Form("SHARE", str, _number),
    "focus": Form("CLASS", list[str], parsing.classes, "yes, or 9,10"),
    "costs": Form("CLASS=COST", list[str], parsing.costs, "yes=5"),
    "reader": Form("NAME=VALUE", list[str], parsing.reader, "nullstr=NA"),
    "temp_tables": Form(None, bool),
    "max_bytes": Form("SIZE"),
    "progress": Form(None, bool),
}


def with_flags(*names: str) -> Callable[[Function], Function]:
    """Make a decorator that gives a command these flags. They arrive in its ``**flags``, None where not given."""

    def decorate(command: Function) -> Function:
        signature = inspect.signature(command)
        own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_annotation(name))
            for name in names
        ]
        command.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
        return command

    return decorate


def keywords_of(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Return the library's options among the flags that were given, as its keywords take them."""
    return {
        name: _form(name, option).read(f"--{name.replace('_', '-')}", flags[name])
        for name, option in grow_options().items()
        if flags.get(name) not in (None, [])
    }


def _annotation(name: str) -> Any:
    if name in _CONNECTION_FLAGS:
        return _CONNECTION_FLAGS[name]
    option = grow_options()[name]
    form = _form(name, option)
    sentences = [option.help.replace("`", "")]
    if form.example:
        sentences.append(f"Example: {form.example}.")
    if default := option.default_text("on"):
        sentences.append(f"Default: {default}.")
    return Annotated[form.type | None, shared.option(" ".join(sentences), form.metavar, rich_help_panel=option.topic)]


def _form(name: str, option: Option) -> Form:
    if name in _FORMS:
        return _FORMS[name]
    if isinstance(option.check, checks.Number):
        return Form("N", int) if option.check.whole else Form("X", float)
    return Form("COLUMN" if option.names_columns else "NAME")
