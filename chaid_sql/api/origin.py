"""Where a tree's data came from, remembered for edits in the same program."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from chaid_sql.backends.workspace import Access
from chaid_sql.model.errors import InputError


@dataclass(frozen=True)
class Origin:
    """It is never saved or pickled: a source may hold credentials or rows, and a filter is SQL that would be run."""

    source: object = field(default=None, repr=False)
    where: str | None = None
    dialect: str | None = None
    reader: Mapping[str, Any] = field(default_factory=dict, repr=False)
    temp_tables: bool = True

    @staticmethod
    def of(access: Access, where: str | None, dialect: str) -> "Origin":
        return Origin(access.source, where, dialect, access.reader, access.temp_tables)

    def elsewhere(self, conn: object, source: object, dialect: str | None, reader: Mapping[str, Any] | None) -> Access:
        """Reach another source. A ban on scratch tables still holds."""
        return Access(conn, source, dialect, reader or {}, self.temp_tables)

    def access(self, conn: object, source: object, dialect: str | None, reader: Mapping[str, Any] | None) -> Access:
        """Reach ``source``, or if that is None the source that the tree was grown on."""
        if source is not None:
            return self.elsewhere(conn, source, dialect, reader)
        if self.source is None:
            raise InputError("A loaded tree does not know its data. Pass source=, and where= if it was grown with one.")
        return Access(conn, self.source, dialect or self.dialect, reader or self.reader, self.temp_tables)
