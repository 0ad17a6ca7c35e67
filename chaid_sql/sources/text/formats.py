"""Decide how each column of a text file is written, from the shapes of its values."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from chaid_sql.model.errors import InputError
from chaid_sql.model.sources import ColumnFormat
from chaid_sql.model.variables import Kind
from chaid_sql.sources.base import SourceRequest
from chaid_sql.sources.labels import entry_for
from chaid_sql.sources.text import numbers
from chaid_sql.sources.text.conversion import PADDING, TEXT
from chaid_sql.sources.text.dates import date_shape, needs_translation, order_of
from chaid_sql.sources.text.markers import ALWAYS_MISSING
from chaid_sql.sources.text.options import TextOptions
from chaid_sql.sources.text.shapes import FEW, Tally, count_distinct, without_markers

# Up to this many numbers are labels if the words beside them are common, like <1, 1 to 20 and >20.
_MOST_LABELS = 50
# Among this many decimals, some would have lost a last zero if the whole numbers beside them lost three.
_MANY = 30


class UnclearColumn(InputError):
    """A column that could be read in more than one way."""

    def __init__(self, name: str, problem: str, remedy: str) -> None:
        super().__init__(f"Column {name!r} {problem}. {remedy}.")


class FormatChooser:
    """Chooses formats for one file. What a column's own values leave open, the rest of the file may settle."""

    def __init__(self, request: SourceRequest, options: TextOptions, delimiter: str) -> None:
        self._settings, self._options, self._delimiter = request.settings, options, delimiter
        self._earlier = request.earlier.formats if request.earlier else {}
        self._request = request
        self._marks_seen: set[str] = set()
        self._orders_seen: set[str] = set()

    def own_markers(self, name: str) -> list[str]:
        """Return the text that the user called missing. Numbers in ``missing=`` are left to the SQL that counts."""
        codes = (entry_for(name, self._settings.missing) or ()) if self._settings else ()
        words = [code for code in codes if isinstance(code, str) and not re.fullmatch(r"-?\d*\.?\d+", code)]
        earlier = entry_for(name, self._earlier)
        return [*(marker.strip() for marker in self._options.nullstr), *words, *(earlier.markers if earlier else ())]

    def observe(self, tallies: Mapping[str, Sequence[Tally]]) -> None:
        for found in tallies.values():
            values = without_markers(found)
            if len(marks := _marks(values)) == 1:
                self._marks_seen |= marks
            if all(date_shape(each.shape) for each in values) and len(orders := _orders(values)) == 1:
                self._orders_seen |= orders

    def as_text(self, tallies: Sequence[Tally], kept: Iterable[object] = ()) -> ColumnFormat:
        kept = {*self._options.keep, *kept}
        found = [each.shape for each in tallies if each.is_marker and each.shape and each.shape not in kept]
        markers = [each for each in found if re.fullmatch(ALWAYS_MISSING, each) or each in self._options.nullstr]
        return ColumnFormat(TEXT, tuple(markers), is_padded=any(each.is_padded for each in tallies))

    def choose(self, name: str, tallies: Sequence[Tally]) -> ColumnFormat:
        """Return a column's format, or raise UnclearColumn."""
        labels = self._request.known_labels(name)
        if labels is not None and entry_for(name, self._options.types) is None:
            form = self.as_text(tallies, labels)
            return replace(form, is_padded=False) if any(label != label.strip(PADDING) for label in labels) else form
        if not self._request.only_passes_on(name):
            return self._to_use(name, tallies)
        # Such a column must lose no word or unit, such as NA for Namibia.
        with suppress(UnclearColumn):
            form = self._to_use(name, tallies)
            if form.sql_type != TEXT and not form.unit:
                return form
        return ColumnFormat(TEXT, self._options.nullstr, is_padded=any(each.is_padded for each in tallies))

    def _to_use(self, name: str, tallies: Sequence[Tally]) -> ColumnFormat:
        kind = entry_for(name, self._settings.kinds) if self._settings else None
        text = self.as_text(tallies, kind if isinstance(kind, tuple) else ())
        earlier, given = entry_for(name, self._earlier), entry_for(name, self._options.types)
        if given and given.upper() in ("VARCHAR", "TEXT", "STRING"):
            return text
        values = without_markers(tallies)
        markers = [each.shape for each in tallies if each.is_marker and each.shape]
        typed = replace(text, markers=tuple(dict.fromkeys([*markers, *self.own_markers(name)])))
        if given:
            return self._of_given_type(name, values, replace(typed, sql_type=given, is_given=True))
        if earlier and not values:
            return replace(earlier, markers=typed.markers, is_padded=typed.is_padded)
        if self._options.all_varchar or not values or (earlier and earlier.sql_type == TEXT):
            return text
        is_few = count_distinct(values) <= FEW
        wants_labels = kind is Kind.NOMINAL or isinstance(kind, tuple)
        if (is_few and set(markers) & set(self._options.keep)) or (wants_labels and set(markers) - set(text.markers)):
            return text
        try:
            form = self._inferred(name, values, typed, must_convert=bool(earlier) or kind is Kind.CONTINUOUS)
        except UnclearColumn:
            if wants_labels or kind is Kind.ORDINAL:
                return text
            raise
        return text if form is None or (wants_labels and form.decimal_mark) else form

    def _inferred(
        self, name: str, values: Sequence[Tally], form: ColumnFormat, *, must_convert: bool
    ) -> ColumnFormat | None:
        shapes = [each.shape for each in values]
        if all(shape.lower() in ("true", "false") for shape in shapes):
            return replace(form, sql_type="BOOLEAN")
        if all(each.fits_patterns for each in values):
            return self._as_given_dates(form)
        if all(map(numbers.decimal_marks, shapes)):
            return self._as_numbers(name, values, form)
        if all(map(date_shape, shapes)):
            return self._as_dates(name, values, form)
        has_leading_zeros = any(re.fullmatch(r"0[9.]+", shape) and not numbers.decimal_marks(shape) for shape in shapes)
        if has_leading_zeros:
            return None
        for what, reads in (("numbers", numbers.decimal_marks), ("dates", date_shape)):
            figures = [each for each in values if reads(each.shape)]
            words = [each for each in values if each not in figures]
            if figures and (must_convert or _are_strays(words, figures)):
                raise self._stray_words(name, words, what)
        return None

    def _stray_words(self, name: str, words: Sequence[Tally], among: str) -> UnclearColumn:
        """Quote the words of a column that has few. Many would be its values, which are not to be shown."""
        found = sorted(word for each in words for word in each.examples or ())
        if count_distinct(words) > FEW or any(len(word) > 40 for word in found):
            return UnclearColumn(name, f"holds other text among its {among}", "Correct the file")
        markers = found[0] if len(found) == 1 else found
        remedy = f"If that means missing, pass the reader option nullstr={markers!r}"
        if self._settings:
            remedy += f", or for this column alone missing={ {name: found} }"
        return UnclearColumn(name, f"holds {', '.join(map(repr, found))} among its {among}", remedy)

    def _of_given_type(self, name: str, values: Sequence[Tally], form: ColumnFormat) -> ColumnFormat:
        try:
            inferred = self._inferred(name, values, form, must_convert=False) if values else None
        except UnclearColumn:
            inferred = None
        return replace(inferred or form, sql_type=form.sql_type)

    def _as_numbers(self, name: str, values: Sequence[Tally], form: ColumnFormat) -> ColumnFormat | None:
        shapes = [each.shape for each in values]
        units = sorted({numbers.unit_of(shape) for shape in shapes if shape != "0"})
        if "" in units and "%" not in units:
            units.remove("")
        if len(units) > 1 or not _marks(values):
            if count_distinct(values) <= FEW:
                return None
            problem = f"mixes the units {units}" if len(units) > 1 else "mixes decimal points and decimal commas"
            raise UnclearColumn(name, problem, "Correct the file")
        if any(map(numbers.is_flagged, shapes)) and count_distinct(values) <= FEW:
            return None
        mark = self._decimal_mark(name, values)
        is_whole = all(numbers.is_whole(shape, mark) for shape in shapes)
        form = replace(form, sql_type="BIGINT" if is_whole else "DOUBLE")
        if all(map(numbers.is_plain, shapes)) and (mark == "." or "." not in "".join(shapes)):
            return form
        return replace(form, decimal_mark=mark, unit="".join(units))

    def _decimal_mark(self, name: str, values: Sequence[Tally]) -> str:
        """Settle whether 1.234 is a little over one, or over a thousand."""
        marks = _marks(values)
        marked = [each for each in values if re.search("[.,]", each.shape)]
        if len(marks) == 1 or not marked:
            return max(marks)
        if self._options.decimal_mark:
            return self._options.decimal_mark
        earlier = entry_for(name, self._earlier)
        if earlier and (earlier.decimal_mark or earlier.sql_type == "DOUBLE"):
            return earlier.decimal_mark or "."
        written = "." if "." in marked[0].shape else ","
        bare = [each.shape.count("9") for each in values if each not in marked]
        if max(bare, default=0) > 3:
            return written
        if 3 in bare and count_distinct(marked) >= _MANY:
            return numbers.other_mark(written)
        if len(self._marks_seen) == 1:
            return min(self._marks_seen)
        if self._delimiter == "," or (written == "." and self._delimiter != ";"):
            return "."
        raise UnclearColumn(
            name,
            f"has numbers like 1{written}234, in which {written!r} may mark decimals or thousands",
            f"Pass the reader option decimal_separator={written!r} or thousands={written!r}",
        )

    def _as_given_dates(self, form: ColumnFormat) -> ColumnFormat:
        patterns = self._options.time_patterns
        has_time = re.search("%-?[HIcX]", "".join(patterns))
        sql_type = "TIMESTAMPTZ" if re.search("%[zZ]", "".join(patterns)) else "TIMESTAMP" if has_time else "DATE"
        return replace(form, sql_type=sql_type, patterns=patterns)

    def _as_dates(self, name: str, values: Sequence[Tally], form: ColumnFormat) -> ColumnFormat | None:
        shapes = [shape for each in values if (shape := date_shape(each.shape))]
        types = {shape.sql_type for shape in shapes}
        if "TIME" in types and len(types) > 1:
            return None
        form = replace(form, sql_type=max(types, key=len))
        if all(shape.is_iso for shape in shapes):
            return form
        order = self._order(name, values) if any(shape.needs_order for shape in shapes) else "day first"
        if order is None:
            return None
        # %Y would take 24 as a year of antiquity, so %y goes first.
        patterns = sorted({shape.in_order(order) for shape in shapes}, key=lambda each: ("%y" not in each, each))
        is_foreign = any(needs_translation(each.shape) for each in values)
        return replace(form, patterns=tuple(patterns), translates_months=is_foreign)

    def _order(self, name: str, values: Sequence[Tally]) -> str | None:
        """Settle whether 01/02/2024 is in January or February. Return None if the values are codes like 12-34-56."""
        orders = _orders(values)
        shape = next(shape for each in values if (shape := date_shape(each.shape)) and shape.needs_order)
        is_short = "%y" in shape.pattern
        is_dotted = "{A}." in shape.pattern
        if is_short and (not orders or (is_dotted and any(len(each.shape) < 8 for each in values))):
            return None
        if not orders:
            raise UnclearColumn(name, "has dates that fit neither day first nor month first", "Correct the file")
        # In 24/03/15 the year may come first.
        if len(orders) == 1 and not (is_short and orders == {"day first"} and max(each.first for each in values) < 28):
            return min(orders)
        earlier = entry_for(name, self._earlier)
        told = [*self._options.time_patterns, *(earlier.patterns if earlier else ())]
        for hint in (
            {order for order in map(order_of, told) if order},
            self._orders_seen - (orders if is_short else set()),
        ):
            if len(hint & orders) == 1:
                return min(hint & orders)
        if is_dotted and "day first" in orders:
            return "day first"
        first, second = max(each.first for each in values), max(each.second for each in values)
        if shape.sql_type == "DATE" and min(first, second) == 1 and count_distinct(values) > 12:
            # The first day of each month, over more than a year.
            return "day first" if first == 1 else "month first"
        raise UnclearColumn(
            name,
            "has dates that can be read in more than one order of day, month and year",
            f"Pass the reader option dateformat={shape.in_order('day first')!r} or {shape.in_order('month first')!r}",
        )


def _are_strays(words: Sequence[Tally], figures: Sequence[Tally]) -> bool:
    """Say whether words have strayed into a column of figures, rather than being labels like the rest."""
    if count_distinct(figures) <= FEW:
        return False
    are_rare = 20 * sum(each.rows for each in words) <= sum(each.rows for each in figures)
    if count_distinct(words) <= FEW:
        return are_rare or count_distinct(figures) > _MOST_LABELS
    may_be_codes = all(each.shape.isdecimal() for each in figures)
    return are_rare and not may_be_codes


def _marks(values: Sequence[Tally]) -> set[str]:
    """Return the decimal marks under which all the values are numbers."""
    return {mark for mark in ".," if all(mark in numbers.decimal_marks(each.shape) for each in values)}


def _orders(values: Sequence[Tally]) -> set[str]:
    """Return the orders of day and month under which all the values may be dates."""
    first, second = max((each.first for each in values), default=0), max((each.second for each in values), default=0)
    possible = {"day first": first <= 31 and second <= 12, "month first": first <= 12 and second <= 31}
    return {order for order, is_possible in possible.items() if is_possible}
