"""Defaults for a command's options, from a TOML file."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import typer

from chaid_sql.model.errors import InputError, unknown_name


def apply_config(context: typer.Context, path: Path | None) -> None:
    """Take top-level keys, which every command shares, then those under this command's own name.

    Every section is checked, so that a slip shows at the start of a job and not at its last step.
    """
    if path is None:
        return
    document = _read(path)
    commands: dict[str, Any] = context.find_root().command.commands  # type: ignore[attr-defined]
    sections = {
        name: _checked(document.pop(name), _by_key(command), path)
        for name, command in commands.items()
        if isinstance(document.get(name), dict)
    }
    known = {key for command in commands.values() for key in _by_key(command)}
    shared = _checked(document, known, path, also=commands)
    own, section = _by_key(context.command), sections.get(context.info_name or "", {})
    given = {key: value for key, value in shared.items() if key in own and _applies(key, value, own[key])} | section
    context.default_map = {own[key].name: _as_flag(value, own[key].multiple) for key, value in given.items()}


def _applies(key: str, value: Any, parameter: Any) -> bool:
    """Whether a top-level key means this command's parameter. Two keys have two meanings."""
    if key == "sample":
        # To grow it is a size, and to show the name of the cases.
        return (value in ("training", "holdout")) is (parameter.default == "training")
    # The shared `source` is data to read, which the --source of `dbt` is not.
    return bool(parameter.name == key)


def _read(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(path.expanduser().read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the options in {path}: {getattr(error, 'strerror', error)}.") from None


def _by_key(command: Any) -> dict[str, Any]:
    parameters = {each.opts[0].lstrip("-").replace("-", "_"): each for each in command.params}
    return {key: each for key, each in parameters.items() if key != "config"}


def _checked(table: dict[str, Any], known: Collection[str], path: Path, also: Collection[str] = ()) -> dict[str, Any]:
    for key in table:
        if key.replace("-", "_") not in known:
            raise unknown_name(f"option in {path} named", key, [*known, *also])
    return {key.replace("-", "_"): value for key, value in table.items()}


def _as_flag(value: Any, repeats: bool) -> str | list[str]:
    """Give a value as text, so that the option's own parser checks it."""
    text = json.dumps(value, default=str) if isinstance(value, dict | list) else str(value)
    return [text] if repeats else text
