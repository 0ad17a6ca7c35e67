"""The parts of a database's URL."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from chaid_sql.model.errors import InputError


@dataclass(frozen=True, repr=False)
class Address:
    """``scheme://user:password@host:port/path?options``, decoded."""

    url: str
    user: str | None
    password: str | None
    host: str | None
    port: int | None
    path: list[str]
    options: dict[str, Any]

    @staticmethod
    def parse(url: str) -> "Address":
        try:
            parts = urlsplit(url)
            port = parts.port
        except ValueError:
            parts = None
        # Such a password would be read as part of the host or the path, and then be shown in an error.
        if parts is None or "@" in parts.path + parts.query + parts.fragment or parts.netloc.count("@") > 1:
            raise InputError("The URL is malformed. In a name or a password, write / @ # ? as %2F %40 %23 %3F.")
        user, password = (each and unquote(each) for each in (parts.username, parts.password))
        options = {name: _typed(name, value) for name, value in parse_qsl(parts.query)}
        path = [unquote(each) for each in parts.path.split("/") if each]
        return Address(url, user, password, parts.hostname, port, path, options)

    @property
    def secrets(self) -> list[str]:
        """The values that no message may show."""
        marks = ("pass", "pwd", "secret", "token", "key_id")
        given = [value for name, value in self.options.items() if any(mark in name.lower() for mark in marks)]
        return [str(each) for each in (self.password, *given) if each]

    def keywords(self, *path_names: str, **parts: object) -> dict[str, Any]:
        """Name the path's segments, add other parts and the options, and leave out what the URL does not give."""
        named = dict(zip(path_names, self.path, strict=False)) | parts
        return {name: value for name, value in named.items() if value is not None} | self.options

    def login(self, *path_names: str) -> dict[str, Any]:
        """Return the keywords that most drivers take."""
        return self.keywords(*path_names, user=self.user, password=self.password, host=self.host, port=self.port)


def _typed(name: str, text: str) -> object:
    if text.isdecimal() and name.endswith(("port", "timeout", "timeout_ms", "billed")):
        return int(text)
    if name.endswith("_file") and text.startswith("~"):
        return str(Path(text).expanduser())
    return {"true": True, "false": False}.get(text.lower(), text)
