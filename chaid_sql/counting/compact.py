"""Scratch tables of as few columns as can be, for an engine that charges eight bytes for any integer that it reads."""

from collections.abc import Mapping

from sqlglot import Expr

from chaid_sql.backends.workspace import Workspace
from chaid_sql.counting.layout import WORD_BITS, Layout
from chaid_sql.sql.expressions import Type, cast, internal_column, times
from chaid_sql.sql.relations import Rows


def store_compactly(workspace: Workspace, select: Expr, names: list[str], sizes: Mapping[str, int]) -> Expr:
    """Store the columns named, and return a SELECT of them. Those with ``sizes`` are integers that share words."""
    counting, small = workspace.counting, list(sizes)
    layout = Layout().with_words(dict(enumerate(sizes.values())), WORD_BITS)
    stored = {name: internal_column(name) for name in names if name not in sizes}
    restored = {name: internal_column(name) for name in stored}
    for word, bits in layout.word_bits.items():
        name, codes = f"chaid_compact{word}", []
        for field in layout.fields:
            if field.word == word:
                codes.append(times(cast(internal_column(small[field.predictor]), Type.BIGINT), 2**field.offset))
                restored[small[field.predictor]] = counting.field(internal_column(name), field.offset, field.bits, bits)
        stored[name] = counting.word(codes, bits)
    return Rows(workspace.store(Rows(select).select(stored))).select(restored)
