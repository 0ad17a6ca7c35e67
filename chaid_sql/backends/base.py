"""What every engine does, and the one place where a statement is run, timed and logged."""

import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

import pyarrow as pa

from chaid_sql.model.errors import ChaidError, DatabaseError, InputError
from chaid_sql.model.redaction import redacted
from chaid_sql.model.sources import Query, Source, named_source
from chaid_sql.model.variables import Column

SIGNATURE = "/* chaid_sql */ "
_LONGEST_MESSAGE = 2000

Result = TypeVar("Result")


class Engine(ABC):
    """A user's connection. ``dialect`` is sqlglot's name for its SQL."""

    dialect: str
    # Its tables end with the session.
    is_embedded = False
    # The session may make scratch tables.
    can_store = True

    def __init__(self) -> None:
        self.queries: list[Query] = []

    def run(self, sql: str) -> pa.Table:
        """Run a statement and return its rows."""
        return self._logged(sql, self._fetch)

    def value(self, sql: str) -> Any:
        """Run a statement that returns one value."""
        return self.run(sql).column(0)[0].as_py()

    def columns(self, sql: str) -> list[Column]:
        """Describe the result of a SELECT that returns no row."""
        return self._logged(sql, self._describe)

    def attach(self, source: object, reader: Mapping[str, Any]) -> Source:
        """Make a source visible to statements until the session ends."""
        if not isinstance(source, str) or reader:
            raise InputError(
                f"On {self.dialect} the source is a table's name or a SELECT. Files and frames need DuckDB."
            )
        return named_source(source)

    def is_columnar(self, sql: str) -> bool | None:
        """Say whether reading one column of a SELECT costs only that column. None leaves the engine to itself."""
        return None

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        """Guard a call to the driver that is not a statement."""
        try:
            yield
        except Exception as error:
            raise DatabaseError(one_line(error)) from None

    @abstractmethod
    def session(self, *, writes: bool = False) -> AbstractContextManager[None]:
        """Hold one snapshot where the engine has one, and leave the caller's transaction and settings as they were."""

    @abstractmethod
    def _fetch(self, sql: str) -> pa.Table: ...

    @abstractmethod
    def _describe(self, sql: str) -> list[Column]: ...

    def _explained(self, error: Exception, sql: str) -> ChaidError:
        """Translate a driver's error. Both it and the statement may hold credentials."""
        return DatabaseError(one_line(error), redacted(sql))

    def _logged(self, sql: str, action: Callable[[str], Result]) -> Result:
        sql, started = SIGNATURE + sql, time.perf_counter()
        try:
            result = action(sql)
        except ChaidError:
            raise
        except Exception as error:
            failure = self._explained(error, sql)
        else:
            rows = result.num_rows if isinstance(result, pa.Table) else 0
            self.queries.append(Query(redacted(sql), rows, time.perf_counter() - started))
            return result
        # Raised out here so that the driver's unredacted error is not attached to it.
        raise failure


def one_line(error: Exception) -> str:
    """Return a driver's message without credentials, line breaks, or its echo of the statement, plan or stack."""
    message = re.split(r"\n\s*LINE \d+:|\n\tat |\n== SQL|\nJVM stacktrace|;\n'?[A-Z]", str(error))[0]
    return " ".join(redacted(message).split())[:_LONGEST_MESSAGE] or type(error).__name__


def table_of(rows: Sequence[Sequence[Any]], width: int) -> pa.Table:
    """Gather a driver's rows."""
    columns = list(zip(*rows, strict=True)) or [()] * width
    return pa.table([_array(column) for column in columns], [f"c{at}" for at in range(len(columns))])


def _array(values: Sequence[Any]) -> Any:
    # MySQL compares text exactly only as bytes.
    values = [each.decode() if isinstance(each, bytes | bytearray) else each for each in values]
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError):
        # Too wide for Arrow's numbers. Every value type reads its own text.
        return pa.array([None if each is None else str(each) for each in values])
