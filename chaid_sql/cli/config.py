"""Defaults for a command's options, from a TOML file."""

import json
from pathlib import Path
from typing import Any

import typer

from chaid_sql.model.errors import InputError, unknown_name


def apply_config(context: typer.Context, path: Path | None) -> None:
    """Take top-level keys, which every command shares, then those under this command's own name."""
    import tomllib

    if path is None:
        return
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the options in {path}: {error}") from None
    commands: dict[str, Any] = context.find_root().command.commands  # type: ignore[attr-defined]
    sections = {name: document.pop(name) for name in commands if isinstance(document.get(name), dict)}
    own = {parameter.name: parameter for parameter in context.command.params}
    shared = {parameter.name for command in commands.values() for parameter in command.params}
    defaults = {}
    for table, known in ((document, shared), (sections.get(context.info_name or "", {}), own)):
        for key, value in table.items():
            if (name := key.replace("-", "_")) not in known:
                raise unknown_name(f"option in {path} named", key, known)
            if name in own:
                # As text, so that each option's own parser checks it.
                text = json.dumps(value, default=str) if isinstance(value, dict | list) else str(value)
                defaults[name] = [text] if own[name].multiple else text
    context.default_map = defaults
