"""Rows as small integers: the predictors' codes in words, beside the target's own values."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sqlglot import Expr

from chaid_sql.counting.layout import Layout, Pack
from chaid_sql.model.variables import Variable
from chaid_sql.sql.counting.base import CountingSql
from chaid_sql.sql.expressions import internal_column
from chaid_sql.sql.relations import Rows


class RowCoder:
    """Writes codes for one SELECT, and remembers the joins that they need."""

    def __init__(self, counting: CountingSql) -> None:
        self.counting = counting
        self._joins: dict[str, Expr] = {}
        self._sizes: list[tuple[Expr, int]] = []

    def code(self, variable: Variable) -> Expr:
        """Return one variable's code, as a column of its own."""
        code = self.counting.narrow(self._code(variable, 1), variable.size)
        self._sizes.append((code, variable.size))
        return code

    def sizes_of(self, columns: Mapping[str, Expr]) -> dict[str, int]:
        """Return, for the columns that ``code`` wrote, how many codes each has."""
        return {name: size for name, value in columns.items() for code, size in self._sizes if code is value}

    def words(self, layout: Layout, words: Iterable[int], predictors: tuple[Variable, ...]) -> dict[str, Expr]:
        """Return those words of a layout, by name."""
        codes: dict[int, list[Expr]] = {word: [] for word in words}
        for field in layout.fields:
            if field.word in codes:
                codes[field.word].append(self._code(predictors[field.predictor], 2**field.offset))
        return {word_name(word): self.counting.word(codes[word], layout.word_bits[word]) for word in codes}

    def select(self, rows: Rows, columns: Mapping[str, Expr]) -> Expr:
        select = rows.select(columns)
        for join in self._joins.values():
            select.append("joins", join)
        return select

    def _code(self, variable: Variable, stride: int) -> Expr:
        if join := self.counting.join_for(variable, stride):
            self._joins[join.alias_or_name] = join
        return self.counting.code(variable, stride)


@dataclass(frozen=True)
class CodedRows:
    """A SELECT of words in a ``layout``, of the target's row values, which ``values`` names, and of any side."""

    select: Expr
    layout: Layout
    values: tuple[str, ...]

    def pack(self, pack: Pack, counting: CountingSql) -> Expr:
        """Read a pack out of its word."""
        word = internal_column(word_name(pack.word))
        return counting.field(word, pack.offset, pack.bits, self.layout.word_bits[pack.word])

    def code(self, predictor: int, counting: CountingSql) -> Expr:
        """Read one predictor's code out of its word."""
        return self.pack(Pack((self.layout.field_of[predictor],)), counting)


def word_name(word: int) -> str:
    return f"chaid_word{word}"
