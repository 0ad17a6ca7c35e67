"""Open the connection that a URL names, for the command. Only here is a driver imported."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from chaid_sql.backends.address import Address
from chaid_sql.backends.base import Engine
from chaid_sql.backends.errors import one_line
from chaid_sql.backends.registry import BY_NAME, ENGINES
from chaid_sql.model.errors import ChaidError, DatabaseError, InputError, unknown_name

_SCHEMES = {name: engine for name, engine in BY_NAME.items() if engine.driver_module or engine.file_signature}


@contextmanager
def open_url(url: str, *, writes: bool = False) -> Iterator[object]:
    """Connect to a server, or open a database file. docs/engines.md lists the forms."""
    scheme, has_scheme, rest = url.partition("://")
    # SQLAlchemy's URLs name a driver after a plus.
    scheme = scheme.partition("+")[0].lower()
    if not has_scheme:
        conn = _open_file(Path(url).expanduser(), writes)
    elif scheme not in _SCHEMES:
        raise unknown_name(
            "kind of database", scheme, [each.url_scheme or each.dialect.name for each in _SCHEMES.values()]
        )
    elif _SCHEMES[scheme].file_signature:
        conn = _open_file(Path(rest.removeprefix("/")).expanduser(), writes)
    else:
        conn = _connect(_SCHEMES[scheme], scheme, Address.parse(f"{scheme}://{rest}"))
    try:
        yield conn
    finally:
        with suppress(Exception):
            getattr(conn, "stop" if hasattr(conn, "stop") else "close")()


def _open_file(path: Path, writes: bool) -> Any:
    if not path.is_file():
        raise InputError(f"There is no database file {one_line(OSError(path))}.")
    try:
        with path.open("rb") as file:
            start = file.read(16)
        matching = (engine for engine in ENGINES if engine.file_signature and engine.file_signature in start)
        return next(matching, ENGINES[0]).open_file(path, writes=writes)
    except Exception as error:
        raise DatabaseError(f"Cannot open {path}: {one_line(error)}") from None


def _connect(engine: type[Engine], scheme: str, address: Address) -> Any:
    assert engine.driver_module
    try:
        module = import_module(engine.driver_module)
    except ImportError:
        raise InputError(
            f"{scheme} needs the module {engine.driver_module}. "
            f"Install chaid-sql with its [{engine.dialect.name}] extra."
        ) from None
    try:
        return engine.connect(module, address)
    except ChaidError:
        raise
    except Exception as error:
        reason = one_line(error)
    for secret in address.secrets:
        reason = reason.replace(secret, "***")
    # Raised out here so that the driver's unredacted error is not attached to it.
    raise DatabaseError(f"Cannot connect to {scheme}: {reason}")
