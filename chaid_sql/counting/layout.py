"""Predictors' codes as fields of bits, so that a row takes a few integers and one GROUP BY tabulates several."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

# A word must fit a signed 64-bit integer.
WORD_BITS = 62
BYTE = 8


@dataclass(frozen=True)
class Field:
    """Where one predictor's code lies: in which word, from which bit up, and in how many bits."""

    predictor: int
    word: int
    offset: int
    bits: int


@dataclass(frozen=True)
class Pack:
    """Neighbouring fields of one word, which are grouped by as one number."""

    fields: tuple[Field, ...]

    @property
    def word(self) -> int:
        return self.fields[0].word

    @property
    def offset(self) -> int:
        return self.fields[0].offset

    @property
    def bits(self) -> int:
        return sum(field.bits for field in self.fields)


@dataclass(frozen=True)
class Layout:
    """The fields of a coded row, in order of word and then of offset."""

    fields: tuple[Field, ...] = ()

    def with_words(self, sizes: Mapping[int, int], word_bits: int) -> "Layout":
        """Add new words of up to ``word_bits`` for predictors with that many codes. A wider code is a word alone."""
        bits = {predictor: max(size - 1, 1).bit_length() for predictor, size in sizes.items()}
        fields, word, used = list(self.fields), len(self.word_bits), 0
        for group in _first_fit(bits, word_bits if word_bits < WORD_BITS else BYTE):
            if used and used + sum(bits[each] for each in group) > word_bits:
                word, used = word + 1, 0
            for predictor in group:
                fields.append(Field(predictor, word, used, bits[predictor]))
                used += bits[predictor]
        return Layout(tuple(fields))

    @cached_property
    def field_of(self) -> dict[int, Field]:
        return {field.predictor: field for field in self.fields}

    @cached_property
    def word_bits(self) -> dict[int, int]:
        """How many bits of each word are in use."""
        return {field.word: field.offset + field.bits for field in self.fields}

    def packs(self, predictors: Iterable[int], most_bits: int) -> list[Pack]:
        """Cover the predictors with packs of up to ``most_bits``. A wider code is a pack alone."""
        wanted = set(predictors)
        packs: list[Pack] = []
        for field in self.fields:
            if field.predictor not in wanted:
                continue
            last = packs[-1] if packs else None
            follows = last is not None and (last.word, last.offset + last.bits) == (field.word, field.offset)
            if last and follows and last.bits + field.bits <= most_bits:
                packs[-1] = Pack((*last.fields, field))
            else:
                packs.append(Pack((field,)))
        return packs


def _first_fit(bits: Mapping[int, int], room: int) -> list[list[int]]:
    """Group predictors, the widest first, so that each group has up to ``room`` bits."""
    groups: list[list[int]] = []
    filled: list[int] = []
    for predictor in sorted(bits, key=lambda each: -bits[each]):
        at = next((at for at, used in enumerate(filled) if used + bits[predictor] <= room), len(groups))
        if at == len(groups):
            groups.append([])
            filled.append(0)
        groups[at].append(predictor)
        filled[at] += bits[predictor]
    return groups
