"""A tree in a dbt project: written as SQL, grown with its columns' hints, and passed on as a table."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chaid_sql.backends.registry import find_dialect
from chaid_sql.dbt.files import DbtFiles
from chaid_sql.dbt.generated import write_generated
from chaid_sql.dbt.jinja import jinja_string
from chaid_sql.dbt.project import DbtProject
from chaid_sql.export import saved
from chaid_sql.model.checks import number_within
from chaid_sql.model.errors import InputError, unknown_name
from chaid_sql.model.files import PathLike
from chaid_sql.model.frames import to_arrow
from chaid_sql.model.tree import TreeModel

if TYPE_CHECKING:
    from pandas import DataFrame

_ROLES = ("target", "frequency", "weight", "key", "holdout", "exclude")
_PART, _TEXT = "chaid_part", "chaid_json"
# Characters in a row of a tree's table: few enough for any warehouse's text type.
_PART_LENGTH = 4000


def write_to_project(
    tree: TreeModel,
    folder: PathLike,
    name: str,
    ref: str | None,
    source: str | None,
    dialect: str | None,
    profiles_dir: PathLike | None,
    dbt_target: str | None,
    max_drift: float,
) -> list[Path]:
    """Write the model, its macro, seed and tests, each into ``chaid/`` under the project's folder for that kind."""
    # With a suffix, ours or dbt's, it must fit PostgreSQL's 63 characters.
    if not re.fullmatch(r"[A-Za-z_]\w{0,44}", str(name), flags=re.ASCII):
        raise InputError(f"A model's name is up to 45 letters, digits and underscores, a letter first; not {name!r}.")
    if ref == name:
        raise InputError(f"The model {name!r} cannot score itself. Choose another name.")
    reference, most = _reference(ref, source), number_within("max_drift", max_drift, 0, 1000)
    project = DbtProject(folder, profiles_dir, dbt_target)
    files = DbtFiles(tree, name, reference, find_dialect(dialect or project.dialect()), most)
    texts = {project.folders(kind)[0] / "chaid" / file: text for (kind, file), text in files.texts().items()}
    for parent in project.folders("model") + project.folders("seed"):
        for path in parent.rglob(f"{name}*"):
            if path.stem in (name, f"{name}_rules") and path.suffix in (".sql", ".py", ".csv") and path not in texts:
                raise InputError(f"The project already has {path}. Choose another name.")
    models = project.folders("model")[0] / "chaid"
    if ref and (models / f"{ref}.checksums").exists():
        raise InputError(f"{ref!r} already has another tree's columns. Score a model that renames or drops them.")
    return write_generated(texts, models / f"{name}.checksums")


def with_hints(options: Mapping[str, Any], hints: Mapping[str, Any]) -> dict[str, Any]:
    """Fill in ``grow``'s options from columns' ``meta`` hints. An option that was given wins."""
    by_key: dict[str, dict[str, Any]] = {"role": {}, "kind": {}, "bins": {}}
    for column, hint in hints.items():
        if not isinstance(hint, Mapping):
            raise InputError(f"The chaid meta of column {column!r} must be a mapping, such as {{kind: ordinal}}.")
        for key, value in hint.items():
            if key not in by_key:
                raise unknown_name(f"chaid meta key, as on column {column!r}, named", key, by_key)
            by_key[key][column] = value
    merged = {name: value for name, value in options.items() if value is not None}
    left_out, roles = list(merged.get("exclude", [])), by_key["role"]
    chosen = {name.casefold() for name in [*merged.get("predictors", []), merged.get("first", "")]}
    for column, role in roles.items():
        if role not in _ROLES:
            raise unknown_name(f"role, as on column {column!r}, named", role, _ROLES)
        if role != "exclude" and role not in merged and list(roles.values()).count(role) > 1:
            raise InputError(f"More than one column's meta has the role {role}. Choose one with --{role}.")
        if column.casefold() not in chosen:
            # It is no predictor even when a flag gives its role to another column.
            left_out.append(column)
            merged = merged if role == "exclude" else {role: column} | merged
    for option, key in (("kinds", "kind"), ("bins", "bins")):
        if by_key[key] and isinstance(given := merged.get(option, {}), Mapping):
            merged[option] = {**by_key[key], **given}
    return merged | {"exclude": left_out}


def tree_as_frame(tree: TreeModel) -> "DataFrame":
    import pandas as pd

    text = saved.dumps(tree)
    starts = range(0, len(text), _PART_LENGTH)
    return pd.DataFrame([{_PART: part, _TEXT: text[at : at + _PART_LENGTH]} for part, at in enumerate(starts)])


def tree_from_frame(frame: Any) -> TreeModel:
    # Spark's and Snowpark's frames are remote until asked for this.
    table = to_arrow(frame.toPandas() if "toPandas" in dir(frame) else frame, (_PART, _TEXT))
    columns = {name.casefold(): table[name].to_pylist() for name in table.column_names}
    parts = dict(zip(columns.get(_PART, []), columns.get(_TEXT, []), strict=False))
    if not parts or len(parts) != table.num_rows or parts.keys() != set(range(len(parts))):
        raise InputError(f"The table is not one tree from to_frame(), with each {_PART} once and its {_TEXT}.")
    return saved.loads("".join(str(parts[part]) for part in sorted(parts)), "The table")


def _reference(ref: str | None, source: str | None) -> str:
    if bool(ref) == bool(source):
        raise InputError("Say what to score with one of ref, a model's name, and source, as source_name.table.")
    names = [str(ref)] if ref else str(source).split(".", 1)
    if source and not (len(names) == 2 and all(names)):
        raise InputError(f"A dbt source is written source_name.table, not {source!r}.")
    return f"{'ref' if ref else 'source'}({', '.join(map(jinja_string, names))})"
