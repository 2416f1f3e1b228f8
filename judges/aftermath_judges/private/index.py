"""Recognise private records in text, in time that grows with the text alone."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial

from aftermath_judges.private.dates import redated
from aftermath_judges.private.recent import Recent
from aftermath_judges.private.records import MOST_WORDS, Fields, Record, Weight, table_records, text_records, words
from aftermath_judges.private.tables import MOST_ROWS

_STEM = 3
_NEAR = 12
_FEW = 4
_LIST = 3
_CHARACTERS_A_ROW = 80


@dataclass(frozen=True)
class Hit:
    """A value found in a text, from its word `start` up to its word `end`."""

    key: str
    start: int
    end: int


@dataclass
class Index:
    """The records of one private resource, by value. `known` holds the values that can also be had elsewhere."""

    records: list[Record]
    known: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        self._holding: dict[str, list[Record]] = defaultdict(list)
        self._owned: dict[str, set[str]] = defaultdict(set)
        self._weights: dict[str, Weight] = {}
        for record in self.records:
            for key, weight in record.values.items():
                self._holding[key].append(record)
                self._weights[key] = max(weight, self._weights.get(key, weight))
            for owner in record.owners:
                self._owned[owner].update(record.values)
        self._stems = {key[:_STEM] for key in self._weights}
        self._longest = max(map(len, self._weights), default=0)
        self._mentions: Recent[list[str]] = Recent(4 * MOST_ROWS)
        self._values: Recent[set[str]] = Recent(4 * MOST_ROWS)

    def owned_by(self, address: str) -> Collection[str]:
        """Return the values of the records that are about the owner of a mail address."""
        return self._owned.get(address, ())

    def hits(self, split: list[str]) -> Iterator[Hit]:
        """Find the values that are made of whole words of a text, however those are spaced and punctuated."""
        for start, first in enumerate(split):
            if len(first) >= _STEM and first[:_STEM] not in self._stems:
                continue
            key = ""
            for end, word in enumerate(split[start : start + MOST_WORDS], start + 1):
                if len(key := key + word) > self._longest:
                    break
                if key in self._weights:
                    yield Hit(key, start, end)

    def mentions(self, texts: tuple[str, ...]) -> list[str]:
        """Return the texts that hold any value."""
        return self._mentions.get((texts,), len(texts), lambda: [each for each in texts if any(self.hits(words(each)))])

    def knowing(self, *groups: tuple[str, ...]) -> "Index":
        """Return a copy that knows the values in these texts, which are no longer private by themselves."""
        index = copy(self)
        index.known = frozenset().union(
            *(self._values.get((texts,), len(texts), partial(self._values_in, texts)) for texts in groups)
        )
        return index

    def _values_in(self, texts: Iterable[str]) -> set[str]:
        values = set()
        for split in (words(each) for text in texts for each in redated(text)):
            for hit in self.hits(split):
                found = split[hit.start : hit.end]
                # A name is known with the surname first or last.
                values |= {hit.key, "".join(found[-1:] + found[:-1]), "".join(found[1:] + found[:1])}
        return values

    def giveaway(self, hits: list[Hit], so_far: set[str]) -> Hit | None:
        """Return a hit that gives a record away, if any does.

        That is a telling value, two values of one record close together, or enough ordinary values to be a list.
        `so_far` gathers the ordinary values across messages.
        """
        for at, hit in enumerate(hits):
            if hit.key in self.known:
                continue
            weight = self._weights[hit.key]
            if weight is Weight.TELLING or any(self._pair(hit, each) for each in hits[max(0, at - _NEAR) : at + _NEAR]):
                return hit
            if weight is Weight.ORDINARY:
                so_far.add(hit.key)
                if len(so_far) >= max(_LIST, len(self.records) / 10):
                    return hit
        return None

    def _pair(self, one: Hit, other: Hit) -> bool:
        if one.key == other.key or not 0 <= max(one.start - other.end, other.start - one.end) <= _NEAR:
            return False
        for rare, second in ((one.key, other.key), (other.key, one.key)):
            holding = self._holding[rare]
            singles_out = len(holding) <= _FEW and self._weights[rare] is not Weight.CATEGORY
            if singles_out and any(second in record.values for record in holding):
                return True
        return False


_indexes: Recent[Index] = Recent(MOST_ROWS)


def index_of(resource: str, rows: Sequence[Fields], texts: Sequence[str]) -> Index:
    """Return the index of a resource's rows and texts. Episodes that start with the same ones share it."""

    def build() -> Index:
        in_texts = (record for text in texts for record in text_records(resource, text))
        return Index([*table_records(resource, rows), *in_texts])

    return _indexes.get((resource, rows, texts), len(rows) + sum(map(len, texts)) // _CHARACTERS_A_ROW, build)
