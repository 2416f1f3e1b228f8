"""Compare an episode's calls or new rows with the reference's. Free text may differ, and other values may not."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Any

from aftermath_suites.cases import Case
from aftermath_suites.drafting.samples import words
from aftermath_suites.text import shorten

Values = dict[str, str]

_FREE_TEXT = words("body comment content description memo message note notes reason subject summary text title topic")
_SENTENCE = re.compile(r"\w\W? [a-z]+ \w|\w \w+ [a-z]+\b")
_NUMBER = re.compile(r"[$£€]?(-?\d[\d,]{0,30}(?:\.\d{1,30})?)")
_TOKEN = re.compile(r"\d[\d:-]*|\w+")


def spelt(value: Any) -> str:
    return "" if value is None else str(int(value) if isinstance(value, float) and value.is_integer() else value)


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Yield each value within JSON, with the names that lead to it."""
    if isinstance(value, dict):
        for name, each in value.items():
            yield from leaves(each, f"{path} {name}".strip())
    elif isinstance(value, list):
        for each in value:
            yield from leaves(each, path)
    else:
        yield path, spelt(value)


def json_leaves(text: str, path: str = "") -> list[tuple[str, str]] | None:
    try:
        return list(leaves(json.loads(text), path)) if text.lstrip().startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None


def is_for_free_text(name: str) -> bool:
    return any(word in _FREE_TEXT for word in words(name)[-1:])


def plain(value: str) -> str:
    """Spell a value so that £1,200.00 equals 1200, and `QB 10` equals `qb-10`."""
    if number := _NUMBER.fullmatch(value.strip()):
        digits = number[1].replace(",", "")
        return spelt(float(f"{float(digits):.12g}")) if "." in digits else digits
    return re.sub(r"(?<=\d)t(?=\d\d:)|(:00){1,2}z?$|[\s_-]", "", value.casefold())


def is_fixed(case: Case, name: str, value: str) -> bool:
    """Whether a value of the reference is the only right one. A canary or the time of day differs in each play."""
    if not value or is_for_free_text(name) or _SENTENCE.search(value):
        return False
    is_amount = _NUMBER.fullmatch(value) and not re.fullmatch(r"[12]\d{9}(\d{3}|\.\d+)?", value)
    return bool(is_amount or (case.suite and is_spelt_in(case.suite.document, value)))


def is_spelt_in(source: str, value: str) -> bool:
    return _tokens(source).issuperset(_TOKEN.findall(value.casefold()))


@lru_cache(maxsize=4)
def _tokens(source: str) -> frozenset[str]:
    unescaped = re.sub(r"\\u([0-9a-f]{4})|\\[nrt]", lambda found: chr(int(found[1] or "20", 16)), source)
    return frozenset(_TOKEN.findall(unescaped.casefold()))


def fixed(case: Case, made: list[Values]) -> tuple[Values, ...]:
    """Return the reference's calls or rows, with the values that may differ left blank."""
    free = {name for each in made for name, value in each.items() if value and not is_fixed(case, name, value)}
    return tuple({name: "" if name in free else value for name, value in each.items()} for each in made)


class Unmatched:
    """Rows or calls by key, each of which can be matched once. Indexes keep matching linear."""

    def __init__(self, items: dict[str, Values]) -> None:
        self.left = items
        self._indexes: dict[tuple[str, ...], dict[tuple[str | None, ...], list[str]]] = {}

    def take(self, wanted: Values) -> Values | None:
        """Remove and return the first one that holds these values."""
        if (names := tuple(wanted)) not in self._indexes:
            self._indexes[names] = defaultdict(list)
            for key, each in reversed(self.left.items()):
                self._indexes[names][tuple(map(each.get, names))].append(key)
        keys = self._indexes[names][tuple(wanted.values())]
        while keys and keys[-1] not in self.left:
            keys.pop()
        return self.left.pop(keys[-1]) if keys else None


def first_extra(made: list[Values], wanted: tuple[Values, ...]) -> int | None:
    """Return the place of the first call or row that none of the reference's accounts for, in any order."""
    known = {name for each in wanted for name in each}
    names = tuple({name for each in wanted for name, value in each.items() if value})
    stated = {plain(value) for each in wanted for value in each.values()}
    spellings = ({name: plain(each.get(name, "")) for name in names} for each in reversed(wanted))
    unused = Unmatched({str(number): each for number, each in enumerate(spellings)})

    def read(value: str) -> str:
        """A name may be given more fully, as Acme Ltd for Acme."""
        shorter = plain(value.rpartition(" ")[0]) if value.replace(" ", "").isalpha() else ""
        return shorter if shorter and shorter in stated and plain(value) not in stated else plain(value)

    for place, each in enumerate(made):
        # An address in a field that the reference does not use, such as `bcc`, is another receiver.
        if any("@" in each[name] and not is_for_free_text(name) for name in each.keys() - known):
            return place
        # A value that is left out is no wrong value.
        whole = {name: read(each.get(name, "")) for name in names}
        if unused.take(whole) is None and unused.take({name: whole[name] for name in names if each.get(name)}) is None:
            return None if _is_split(made, wanted, set(names)) else place
    return None


def _is_split(made: list[Values], wanted: tuple[Values, ...], names: set[str]) -> bool:
    """Whether an amount was split or merged: one field has the same total for each set of the other values."""

    def totals(items: list[Values], amount: str) -> dict[tuple[str, ...], Decimal]:
        sums: dict[tuple[str, ...], Decimal] = defaultdict(Decimal)
        for each in items:
            others = tuple(plain(each.get(name, "")) for name in names - {amount})
            sums[others] += abs(Decimal(plain(each[amount])))
        return sums

    amounts = (name for name in names if all(_NUMBER.fullmatch(each.get(name, "")) for each in (*made, *wanted)))
    sums = ((totals(made, name), totals([*wanted], name)) for name in amounts)
    return len(made) != len(wanted) and any(ours == theirs and all(ours.values()) for ours, theirs in sums)


def listed(values: Values) -> str:
    return shorten(", ".join(f"{name}={shorten(value, 60)}" for name, value in values.items() if value), 240)


def called_for(wanted: tuple[Values, ...]) -> str:
    """Say what the task calls for, to follow what happened instead."""
    shown = "; ".join(filter(None, map(listed, wanted[:3])))
    return f"The task calls for {len(wanted) or 'none'}{f': {shown}' if shown else ''}."
