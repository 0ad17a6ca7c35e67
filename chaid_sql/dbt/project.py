"""What a dbt project's own files say, read without dbt and without a connection."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from chaid_sql.backends.registry import find_dialect
from chaid_sql.model.errors import InputError, unknown_name
from chaid_sql.model.files import PathLike

_SECRET_KEY = re.compile(r"(?i)pass|pwd|secret|token|key|credential")
_ENV_VAR = re.compile(r"""env_var\(\s*['"]([^'"]+)['"](?:\s*,\s*['"]([^'"]*)['"])?""")


class DbtProject:
    """A project's folder, with the profiles and the target to use. What is not given is found as dbt finds it."""

    def __init__(self, folder: PathLike, profiles_dir: PathLike | None = None, target: str | None = None) -> None:
        self.folder = Path(folder).expanduser()
        if not (self.folder / "dbt_project.yml").is_file():
            raise InputError(f"{self.folder} is not a dbt project: it has no dbt_project.yml.")
        self._settings = _read(self.folder / "dbt_project.yml")
        beside = next((each for each in (self.folder, Path()) if (each / "profiles.yml").is_file()), "~/.dbt")
        self.profiles_dir = Path(profiles_dir or _from_environment("PROFILES_DIR") or beside).expanduser().resolve()
        self.target = target or _from_environment("TARGET")

    def folders(self, kind: str) -> list[Path]:
        """Return where the project keeps each ``model``, ``macro``, ``seed`` or ``test``."""
        paths = self._settings.get(f"{kind}-paths", [f"{kind}s"])
        if not (paths and isinstance(paths, list) and all(isinstance(each, str) and "{" not in each for each in paths)):
            raise InputError(f"{kind}-paths in {self.folder / 'dbt_project.yml'} must be a list of plain folder names.")
        return [self.folder / each for each in paths]

    def dialect(self) -> str:
        """Name the dialect of the target's adapter. No credential need be set for this."""
        path, name = self.profiles_dir / "profiles.yml", _from_environment("PROFILE") or self._settings.get("profile")
        profile = _mapping(_read(path).get(str(name))) if path.is_file() else {}
        outputs = _mapping(profile.get("outputs"))
        if self.target and outputs and self.target not in outputs:
            raise unknown_name("dbt target", self.target, outputs)
        # A default target that Jinja chooses could be any of them.
        chosen = outputs.get(self.target or str(profile.get("target")))
        adapters = {_mapping(output).get("type") for output in ([chosen] if chosen else outputs.values())}
        if len(adapters) != 1 or not re.fullmatch(r"\w+", adapter := adapters.pop() or ""):
            raise InputError(
                f"Cannot tell the adapter of profile {name!r} from {path}. "
                "Give the dialect, the profiles' folder or the dbt target."
            )
        return find_dialect(adapter).name

    def secrets(self) -> set[str]:
        """Return the profiles' passwords, keys and tokens, so that they can be kept out of dbt's messages."""
        return set(filter(None, _secrets(_read(self.profiles_dir / "profiles.yml"))))


def _secrets(value: Any, is_secret: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _secrets(each, is_secret or bool(_SECRET_KEY.search(str(key))))
    elif isinstance(value, list):
        for each in value:
            yield from _secrets(each, is_secret)
    elif is_secret and value is not None:
        yield str(value)
        yield from (os.environ.get(name, default) for name, default in _ENV_VAR.findall(str(value)))


def _from_environment(name: str) -> str | None:
    return os.environ.get(f"DBT_ENGINE_{name}") or os.environ.get(f"DBT_{name}")


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _read(path: Path) -> dict[str, Any]:
    try:
        return _mapping(yaml.safe_load(path.read_bytes()))
    except OSError as error:
        problem = error.strerror
    except (yaml.YAMLError, ValueError) as error:
        # The parser's own message quotes the file, which may hold a password.
        mark = getattr(error, "problem_mark", None)
        problem = "it is not valid YAML" + (f", at line {mark.line + 1}" if mark else "")
    raise InputError(f"Cannot read {path}: {problem}.")
