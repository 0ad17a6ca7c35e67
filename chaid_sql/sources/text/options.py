"""The reader options for a text file. Each overrides what would be detected."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from chaid_sql.model.errors import InputError

_ALIASES = {
    **dict.fromkeys(["sep", "separator", "delimiter"], "delim"),
    **dict.fromkeys(["dtypes", "column_types"], "types"),
    "column_names": "names",
    "null": "nullstr",
    "date_format": "dateformat",
    "timestamp_format": "timestampformat",
}
# These steer DuckDB's own guessing, which is not used.
_NEEDLESS = ("sample_size", "files_to_sniff")


@dataclass(frozen=True)
class TextOptions:
    """The names are those of DuckDB's reader, except ``keep``: words that stay labels though they look like missing."""

    encoding: str | None = None
    delim: str | None = None
    quote: str | None = None
    escape: str | None = None
    comment: str = ""
    skip: int | None = None
    header: bool | None = None
    names: tuple[str, ...] = ()
    null_padding: bool = False
    strict_mode: bool = True
    union_by_name: bool = False
    nullstr: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    decimal_separator: str | None = None
    thousands: str | None = None
    dateformat: str | None = None
    timestampformat: str | None = None
    types: Mapping[str, str] = field(default_factory=dict)
    all_varchar: bool = False

    @staticmethod
    def of(given: Mapping[str, Any]) -> "TextOptions | None":
        """Check the options. Return None if one of them is understood only by DuckDB's reader."""
        named = {_ALIASES.get(name.lower(), name.lower()): value for name, value in given.items()}
        named = {name: value for name, value in named.items() if name not in _NEEDLESS}
        if named.keys() - {each.name for each in fields(TextOptions)} or not isinstance(
            named.get("types", {}), Mapping
        ):
            return None
        options = TextOptions(**{name: _checked(name, value) for name, value in named.items()})
        return options if len(options.delim or "") <= 1 else None

    @property
    def decimal_mark(self) -> str | None:
        return self.decimal_separator or {".": ",", ",": "."}.get(self.thousands or "")

    @property
    def time_patterns(self) -> tuple[str, ...]:
        return tuple(each for each in (self.timestampformat, self.dateformat) if each)


def _checked(name: str, value: Any) -> Any:
    match name:
        case "names" | "nullstr" | "keep":
            if isinstance(value, list | tuple):
                return tuple(map(str, value))
            return tuple(str(value).split(",")) if name == "names" else (str(value),)
        case "header" | "null_padding" | "strict_mode" | "union_by_name" | "all_varchar":
            if str(value).lower() in ("true", "false", "1", "0"):
                return str(value).lower() in ("true", "1")
        case "skip":
            if str(value).isdecimal():
                return int(value)
        case "types":
            return {str(column): str(sql_type) for column, sql_type in value.items()}
        case "encoding":
            try:
                return codecs.lookup(str(value)).name
            except LookupError:
                pass
        case "decimal_separator":
            if value in (".", ","):
                return value
        case "quote" | "escape" | "comment" | "thousands":
            if len(str(value)) <= 1:
                return str(value)
        case _:
            return str(value).replace("\\t", "\t")
    raise InputError(f"The reader option {name} cannot be {value!r}.")
