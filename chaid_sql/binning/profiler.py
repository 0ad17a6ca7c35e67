"""Find each column's categories or breaks: exactly, and with the shortcuts that a sample makes possible."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from chaid_sql.backends.workspace import Workspace
from chaid_sql.binning import queries as statements
from chaid_sql.binning.queries import ProfileRequest, Verdict
from chaid_sql.counting.population import Population
from chaid_sql.model.values import Value, ValueType
from chaid_sql.sql.dialects import Dialect
from chaid_sql.sql.relations import Rows

# A column expected to have more distinct values than this has its breaks bracketed first.
MANY_VALUES = 250_000
SAMPLE_ROWS = 32_768
# A column with this many values in a sample may be an identifier.
_ALL_DIFFERENT = 0.8 * SAMPLE_ROWS
# Histogram cells across the middle half of such a column's values.
_CELLS = 512
# facts.sql passes no verdict on a column of up to this many values.
_FEW_VALUES = 10


@dataclass(frozen=True)
class ColumnProfile:
    """The answer to an ``Ask``. ``values`` are sorted, and empty when the verdict withholds them."""

    values: tuple[Value, ...] = ()
    distinct: int = 0
    cases: int = 0
    has_missing: bool = False
    verdict: Verdict = Verdict.NONE


class Profiler:
    """``reads`` counts the passes that the most-read column has cost so far."""

    def __init__(self, workspace: Workspace, population: Population, sample: Rows | None) -> None:
        self.workspace = workspace
        self.population = population
        self.sample = sample
        self.reads = int(sample is not None)

    def answer(self, asks: Sequence[ProfileRequest]) -> dict[str, ColumnProfile]:
        self.workspace.report("Finding categories and breaks")
        self.reads += 1
        if self.sample is None or not self.workspace.dialect.branches:
            return self._ask(self.population.rows, asks)
        is_duckdb = self.workspace.dialect.lists
        distinct, widths = self._probe(self.sample, [ask for ask in asks if ask.bins and is_duckdb])
        short = [replace(ask, bins=0) for ask in asks if ask.is_capped or distinct.get(_name(ask), 0) <= ask.kept]
        sampled = self._ask(self.sample, [replace(ask, most=min(ask.most, ask.kept)) for ask in short])
        distinct |= {name: seen.distinct for name, seen in sampled.items()}
        found = self._confirm(short, sampled)
        for ask in asks if is_duckdb else ():
            if _name(ask) not in found and _name(ask) not in widths and distinct.get(_name(ask), 0) > _ALL_DIFFERENT:
                found |= self._as_identifier(ask)
        rest = self._bracket([ask for ask in asks if _name(ask) not in found], widths)
        found |= self._ask(self.population.rows, rest)
        # Brackets hide how many values a column has, and the sample showed enough to bin it.
        return found | {name: replace(found[name], distinct=distinct[name]) for name in widths}

    def _as_identifier(self, ask: ProfileRequest) -> dict[str, ColumnProfile]:
        """Give the verdict of facts.sql from an estimate, where it is so far past the bound that it cannot be wrong."""
        if not ask.detect_identifiers or self.population.cases.frequency:
            return {}
        statement = statements.uniqueness(self.population.rows, ask.variable, self.workspace.dialect)
        [(cases, distinct, span)] = self.workspace.fetch(statement)
        surely = distinct - 40 * math.sqrt(distinct)  # ten standard errors under the estimate
        if surely * 100 >= cases * ask.unique_percent:
            return {_name(ask): ColumnProfile(cases=cases, verdict=Verdict.UNIQUE)}
        if ask.variable.value_type is ValueType.INTEGER and surely * 10 >= cases * 9 and span < 2 * cases:
            return {_name(ask): ColumnProfile(cases=cases, verdict=Verdict.COUNTER)}
        self.reads = 3
        return {}

    def _ask(self, rows: Rows, asks: Sequence[ProfileRequest]) -> dict[str, ColumnProfile]:
        found = {_name(ask): ColumnProfile() for ask in asks}
        shape = self.workspace.dialect.shape_for(self.population.row_count, by_column=rows.columnar)
        for batch in batches(asks, self.workspace.dialect):
            by_item = defaultdict(list)
            for item, *row in self.workspace.fetch(statements.find_values(rows, batch, self.population.cases, shape)):
                by_item[batch[item].variable].append(row)
            for variable, answers in by_item.items():
                _, distinct, cases, missing, verdict = answers[0]
                values = sorted({variable.value_type.convert(row[0]) for row in answers if row[0] is not None})
                found[variable.name] = ColumnProfile(
                    tuple(values), distinct, int(cases), float(missing) > 0, Verdict(verdict)
                )
        return found

    def _confirm(self, asks: Sequence[ProfileRequest], sampled: dict[str, ColumnProfile]) -> dict[str, ColumnProfile]:
        """Complete the short lists of values seen in the sample, by counting only the rows that hold another."""
        found, checks = {}, []
        for ask in asks:
            seen = sampled[_name(ask)]
            if seen.verdict is Verdict.TOO_MANY and seen.distinct > ask.most:
                found[_name(ask)] = seen
            elif seen.verdict is Verdict.NONE and seen.cases > 2 * ask.kept and self._filters_cheaply(ask):
                known = (*seen.values, *[None] * seen.has_missing)
                checks.append(replace(ask, known=known, most=min(ask.most, ask.kept) - seen.distinct))
        unsettled = False
        for name, new in self._ask(self.population.rows, checks).items():
            seen = sampled[name]
            values = tuple(sorted(seen.values + new.values))
            if new.verdict is Verdict.NONE and not seen.distinct <= _FEW_VALUES < len(values):
                found[name] = ColumnProfile(values, len(values), seen.cases, seen.has_missing or new.has_missing)
            else:
                unsettled = True
        self.reads = max(self.reads, 3) if unsettled else self.reads
        return found

    def _filters_cheaply(self, ask: ProfileRequest) -> bool:
        is_row_store = not self.workspace.dialect.lists
        return is_row_store or self.population.rows.dictionaries or ask.variable.value_type is not ValueType.TEXT

    def _probe(self, sample: Rows, asks: Sequence[ProfileRequest]) -> tuple[dict[str, int], dict[str, float]]:
        """Return each column's distinct values in the sample, and a cell width for those that have very many."""
        distinct, widths = {}, {}
        for batch in batches(asks, self.workspace.dialect, by_type=False):
            statement = statements.probe(sample, [ask.variable for ask in batch], self.workspace.dialect)
            for item, seen, once, twice, spread in self.workspace.fetch(statement):
                ask = batch[item]
                distinct[_name(ask)] = seen
                # Chao's estimate of the values that the sample missed.
                is_many = min(seen + once**2 / (2 * twice + 1), self.population.row_count) > MANY_VALUES
                # An identifier is known by its exact count of values, which brackets would hide.
                may_be_counter = ask.detect_identifiers and once > 0.9 * seen and spread < 2 * self.population.n
                may_be_identifier = may_be_counter or ask.is_capped
                if is_many and seen > ask.kept and 1e-300 < spread < math.inf and not may_be_identifier:
                    widths[_name(ask)] = spread / _CELLS
        return distinct, widths

    def _bracket(self, asks: Sequence[ProfileRequest], widths: dict[str, float]) -> list[ProfileRequest]:
        brackets = defaultdict(list)
        for batch in batches([ask for ask in asks if _name(ask) in widths], self.workspace.dialect):
            self.reads = 3
            statement = statements.find_brackets(self.population.rows, batch, widths, self.population.cases)
            for item, below, top in sorted(self.workspace.fetch(statement), key=lambda row: row[2]):
                convert = batch[item].variable.value_type.convert
                brackets[_name(batch[item])].append((None if below is None else convert(below), convert(top)))
        return [
            ProfileRequest(ask.variable, 0, ask.bins, brackets=tuple(brackets[_name(ask)]))
            if _name(ask) in brackets
            else ask
            for ask in asks
        ]


def batches(
    asks: Sequence[ProfileRequest], dialect: Dialect, *, by_type: bool = True
) -> Iterator[list[ProfileRequest]]:
    """Group asks that one statement can answer. Decimals go alone, since a common scale could round them."""
    families = defaultdict(list)
    for ask in asks:
        value_type = ask.variable.value_type
        family = (value_type, bool(ask.bins), value_type is ValueType.DECIMAL and _name(ask))
        families[by_type and family].append(ask)
    step = dialect.most_items
    for members in families.values():
        yield from (members[start : start + step] for start in range(0, len(members), step))


def _name(ask: ProfileRequest) -> str:
    return ask.variable.name
