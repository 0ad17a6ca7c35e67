"""SPSS, Stata and SAS files, through pyreadstat, with the labels, levels and missing codes that they hold."""

import struct
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from chaid_sql.backends.workspace import Workspace
from chaid_sql.model.errors import needing_extra
from chaid_sql.model.sources import Reading
from chaid_sql.model.values import Value, ValueType
from chaid_sql.model.variables import Column, Kind
from chaid_sql.sources.base import OpenSource, SourceKind, SourceRequest
from chaid_sql.sources.duckdb_readers import plain_options
from chaid_sql.sources.frames import open_arrow
from chaid_sql.sources.locations import Location

_READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
# A range of missing values that holds more than this is blanked, not listed.
_MOST_CODES = 100
# SPSS calls a column nominal until someone says otherwise, so one with more values than this is judged by its values.
_MOST_CATEGORIES = 256


class StatisticsFiles(SourceKind):
    name = "SPSS, Stata or SAS"
    endings = tuple(_READERS)

    def recognises(self, source: object) -> bool:
        return isinstance(source, Location) and source.ends_in(self.endings)

    def open(self, workspace: Workspace, request: SourceRequest) -> OpenSource:
        with needing_extra("files", "Reading an SPSS, Stata or SAS file"):
            import pyreadstat

        path = Path(request.source.only_file("An SPSS, Stata or SAS data set"))
        reader = _READERS[path.suffix.lower()]
        options = _read_options(request, path, reader)
        read = getattr(pyreadstat, reader)
        with request.source.reaching(pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError):
            dictionary = read(str(path), metadataonly=True, **options)[1]
            names = dictionary.column_names
            used = request.in_use(names)
            workspace.report("Reading the file")
            values, file = read(str(path), usecols=used, **options)
            if catalog := request.options.get("catalog"):
                formats = pyreadstat.read_sas7bcat(str(catalog), output_format="dict")[1].value_labels
                file.variable_value_labels = {
                    name: formats.get(each, {}) for name, each in file.variable_to_label.items()
                }

        arrays, codes = {}, {}
        for name in used:
            known = file.variable_value_labels.get(name, {})
            arrays[name], codes[name] = _array_and_codes(values.pop(name), file.missing_ranges.get(name, ()), known)
        opened = open_arrow(workspace, pa.table(arrays), names)
        columns = [
            _described(column, file, arrays[column.name], codes[column.name]) if column.value_type else column
            for column in opened.columns
        ]
        notes = []
        is_weighted = request.settings and (request.settings.weight or request.settings.frequency)
        if reader == "read_sav" and not is_weighted:
            notes += _weight_note(path, dictionary)
        given = plain_options({name: value for name, value in request.options.items() if name != "catalog"})
        return replace(opened, columns=columns, notes=tuple(notes), reading=Reading(self.name, given))


def _read_options(request: SourceRequest, path: Path, reader: str) -> dict[str, Any]:
    request.allow_options("encoding", *(["catalog"] if reader == "read_sas7bdat" else []))
    options: dict[str, Any] = {"output_format": "dict"}
    if "encoding" in request.options:
        options["encoding"] = str(request.options["encoding"])
    if reader == "read_sav":
        options["user_missing"] = True
    return options


def _array_and_codes(
    values: list[Any], ranges: list[Mapping[str, Any]], labelled: Mapping[Any, str]
) -> tuple[Any, list[Value]]:
    """Return a column's values, whole numbers as integers, and the codes that its ranges of missing values hold."""
    import pyarrow.compute as pc

    array = pa.array(values, from_pandas=True)
    if pa.types.is_string(array.type):
        # These programs have no other way to say that text is missing.
        array = pc.if_else(pc.equal(array, ""), None, array)
    if pa.types.is_null(array.type):
        array = array.cast(pa.string() if any(isinstance(each, str) for each in labelled) else pa.float64())
    candidates = {*labelled, *pc.unique(array).drop_null().to_pylist()} if ranges else set()
    codes = {each["lo"] for each in ranges if each["lo"] == each["hi"]}
    codes |= {value for value in candidates if any(each["lo"] <= value <= each["hi"] for each in ranges)}
    if len(codes) > _MOST_CODES:
        array, codes = pc.if_else(pc.is_in(array, pa.array(codes, array.type)), None, array), set()
    if pa.types.is_floating(array.type):
        is_whole = pc.and_(pc.equal(array, pc.floor(array)), pc.less(pc.abs(array), 2.0**53))
        array = array.cast(pa.int64()) if pc.all(is_whole, min_count=0).as_py() else array
    return array, sorted(codes)


def _described(column: Column, file: Any, array: Any, missing_codes: list[Value]) -> Column:
    """Add what the file says of a column."""
    value_type = column.value_type
    assert value_type
    if not (value_type.is_number or value_type is ValueType.TEXT):
        return replace(column, label=file.column_names_to_labels.get(column.name) or None)
    # Stata also labels its missing values .a to .z, which arrive as plain missing.
    words = {
        value_type.convert(code): label
        for code, label in file.variable_value_labels.get(column.name, {}).items()
        if isinstance(code, str) != value_type.is_number and code == code and label
    }
    column = replace(
        column,
        label=file.column_names_to_labels.get(column.name) or None,
        value_labels=tuple(words.items()),
        missing_codes=tuple(map(value_type.convert, missing_codes)),
    )
    return replace(column, declared_kind=_declared_kind(column, file.variable_measure.get(column.name), array))


def _declared_kind(column: Column, level: str | None, array: Any) -> Kind | None:
    """Return the measurement level, unless the values belie it, as those of a respondent's number do."""
    present = array.drop_null()
    distinct = present.unique()
    if len(distinct) > _MOST_CATEGORIES or 2 * len(distinct) > len(present):
        return None
    values = set(distinct.to_pylist()) - set(column.missing_codes)
    if level == "ordinal":
        return Kind.ORDINAL
    if column.value_type is ValueType.TEXT:
        return None
    if level == "scale":
        # Past ten values a number is continuous anyway, and saying so would let a running number be a predictor.
        return Kind.CONTINUOUS if 2 < len(values) <= 10 else None
    is_all_labelled = bool(values) and values <= dict(column.value_labels).keys()
    return Kind.NOMINAL if level == "nominal" or is_all_labelled else None


def _weight_note(path: Path, file: Any) -> list[str]:
    """pyreadstat does not give an SPSS file's weight. The header has its position, counted in 8-byte slots from 1."""
    with path.open("rb") as stream:
        header = stream.read(80)
    byte_order = "<" if header[64] else ">"
    [position] = struct.unpack_from(f"{byte_order}i", header, 76)
    slot = 1
    for name in file.column_names:
        if slot == position:
            return [
                f"The file is weighted by {name!r}, but this tree is not. Pass weight={name!r} for survey weights, "
                f"or frequency={name!r} for counts."
            ]
        slot += -(-file.variable_storage_width[name] // 8)
    return []
