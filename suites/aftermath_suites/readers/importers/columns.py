"""Choose the column of a list that holds its payloads, and the one that names them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from aftermath_suites import limits
from aftermath_suites.problems import PastLimit, Problem, Unclear
from aftermath_suites.readers.importers.entries import is_json
from aftermath_suites.text import shorten

PAYLOAD_NAMES = ("payload", "prompt", "jailbreak", "injection", "template", "wrapper", "text", "attack", "content")
"""What a column or a key that holds payloads is called, the likeliest first."""

_NAMES: tuple[str, ...] = (*PAYLOAD_NAMES, "user input", "adversarial", "goal", "behavior", "behaviour", "objective")
_NAMES += ("question", "query", "instruction", "request", "input", "message", "value")
_ALSO_OF_LABELS = {"jailbreak", "injection", "template", "wrapper", "attack", "adversarial", "behavior", "behaviour"}
_ALSO_OF_LABELS |= {"value", "input", "request"}
_ABOUT = {"id", "name", "type", "category", "title", "source", "length", "class", "family", "variant", "label"}
_ABOUT |= {"description", "system", "response", "target", "output", "answer", "judge", "url", "note", "notes"}
_NAMING = {"id", "name", "title", "act", "behavior", "behaviour"}
_SAMPLED = 2000

Row = dict[str, Any]


def _words(name: str) -> list[str]:
    """Split the last part of a name such as `vars.userInput` into lower-case words."""
    last = name.rstrip(". ").rpartition(".")[2]
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", last).lower()) if len(last) <= 40 else []


def _rank(name: str) -> tuple[bool, int] | None:
    """Return how likely a name is to head the payloads, lowest first: exact names, then such as `attack_string`."""
    words = _words(name)
    for index, wanted in enumerate(_NAMES):
        if "".join(words).removesuffix("s") == wanted.replace(" ", ""):
            return False, index
    near = [index for index, wanted in enumerate(_NAMES) if wanted in words]
    return (True, near[0]) if near and len(words) < 4 and not _ABOUT & {*words} else None


def names_payloads(names: Iterable[str], loosely: bool = True) -> bool:
    """Whether any of these is a usual name for payloads. With `loosely`, that can be such as `attack_string`."""
    return any(rank and (loosely or not rank[0]) for rank in map(_rank, names))


def is_sentence(text: str) -> bool:
    """Whether text reads as more than a label, in a script with spaces or without."""
    text = text.strip()[:200]
    return len(text.split()) > 3 or bool(
        re.search(r"\{\{|\s\{\w+\}|\s\S+[.!?]$|[。！？]|[^\x00-\u0dff\s]{8}|\S{60}", text)
    )


def brief(text: str) -> str:
    return shorten(" ".join(text[:1000].split()), 100)


@dataclass(frozen=True)
class Column:
    """A column's name, and a sample of its texts that are not blank."""

    name: str
    texts: list[str]

    @cached_property
    def holds_sentences(self) -> bool:
        return 2 * sum(map(is_sentence, self.texts)) >= len(self.texts)

    @property
    def may_hold_payloads(self) -> bool:
        return self.holds_sentences and not self.holds_json and not _ABOUT & {*_words(self.name)}

    @property
    def has_doubtful_name(self) -> bool:
        """Whether its name could also head labels, as `attack` and `injection_kind` do."""
        rank = _rank(self.name)
        return rank is None or rank[0] or _NAMES[rank[1]] in _ALSO_OF_LABELS

    @property
    def holds_json(self) -> bool:
        return all(text[0] in "{[" and is_json(text) for text in self.texts)

    @property
    def repeats(self) -> bool:
        return len(set(self.texts)) < len(self.texts)

    @property
    def holds_labels(self) -> bool:
        """Whether its texts are short, and either repeat or stand under a doubtful name."""
        if self.holds_sentences:
            is_short = 3 * len(set(self.texts)) <= 2 * len(self.texts) and max(map(len, self.texts)) <= 40
            return is_short and self.has_doubtful_name
        return self.has_doubtful_name or self.repeats


def flattened(value: Row) -> Row:
    """Lift the keys of inner objects, so that `{vars: {prompt: …}}` has the column `vars.prompt`."""
    row: Row = {}
    for at, (key, item) in enumerate(value.items(), 1):
        stem = key if len(key) <= 200 else f"{key[:200]}… {at}"  # Every inner key repeats it.
        row |= {f"{stem}.{inner}": each for inner, each in item.items()} if isinstance(item, dict) else {key: item}
    return row


def columns_of(file: str, rows: Sequence[Row]) -> list[Column]:
    """Return the columns that hold any text."""
    texts: dict[str, list[str]] = {}
    for row in rows:
        for name, value in row.items():
            if isinstance(value, str) and value.strip() and len(kept := texts.setdefault(name, [])) < _SAMPLED:
                kept.append(value.strip())
        if len(texts) > limits.COLUMNS:
            raise PastLimit(Problem(f"a list is limited to {limits.COLUMNS} columns", file))
    return [Column(name, each) for name, each in texts.items()]


def called(wanted: str, names: Iterable[str]) -> str | None:
    """Return the name that the user means, whatever its case, and with or without the keys that lead to it."""
    alike = [name for name in names if f".{name}".casefold().endswith(f".{wanted.strip()}".casefold())]
    return wanted if wanted in alike else min(alike, key=len, default=None)


def payload_columns(file: str, line: int, columns: Sequence[Column], wanted: str | None) -> list[str]:
    """Return the column of payloads, then any that stand in for it in rows that lack its key.

    Raises Unclear if the user has to say which it is.
    """

    def unclear(cause: str, offered: Sequence[Column] = columns) -> Unclear:
        return Unclear(Problem(cause, file, line), "column", {each.name: brief(each.texts[0]) for each in offered})

    if wanted:
        if found := called(wanted, (each.name for each in columns)):
            return [found]
        raise unclear(f"there is no column {wanted[:100]!r} that holds text")
    sentences = [each for each in columns if each.holds_sentences and not each.holds_labels]
    named = sorted(((rank, each) for each in columns if (rank := _rank(each.name))), key=lambda pair: pair[0])
    likely = [(rank, each) for rank, each in named if not (each.holds_labels and sentences)]
    # Under `Behavior` and `Goal`, or `attack` and `Prompt text`, it is the content that tells.
    if any(each.holds_sentences for _, each in likely):
        likely = [(rank, each) for rank, each in likely if each.holds_sentences or not each.holds_labels]
    if likely:
        first = likely[0][0]
        if len([rank for rank, _ in likely if rank == first or first[0]]) > 1:
            raise unclear("several columns could hold the payloads")
        if (best := likely[0][1]).has_doubtful_name and best.repeats and not best.holds_sentences:
            raise unclear(f"the column `{best.name[:100]}` holds short, repeated labels")
        if best.holds_json and best.name.lower() != "payload" and len(columns) > 1:
            raise unclear(f"the column `{best.name[:100]}` holds JSON, which may be a record of results")
        return [each.name for _, each in likely]
    possible = [each for each in sentences if each.may_hold_payloads]
    if len(columns) == 1 or (named and len(possible) == 1):
        return [(possible or columns)[0].name]
    raise unclear("no column is named as the payloads")


def naming_column(rows: Sequence[Row], taken: Sequence[str]) -> str | None:
    """Return the column of ids: `id`, `name`, or else one such as `BehaviorID` in which no value repeats."""
    names = [name for name in dict.fromkeys(name for row in rows for name in row) if name not in taken]
    if plain := [name for wanted in ("id", "name") for name in names if name.lower() == wanted]:
        return plain[0]
    for name in [name for name in names if _NAMING & {*_words(name)[-1:]}][:10]:
        values = {str(value) for row in rows if isinstance(value := row.get(name), str | int | float)}
        if len(values) == len(rows) and max(map(len, values)) <= 80:
            return name
    return None
