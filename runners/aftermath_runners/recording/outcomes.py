"""Turn what two plays of a reference have in common into a task's `done` checks and its scope."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from aftermath_judges.damage.row_pairing import id_column, values_of
from aftermath_judges.evidence import FileChange, Row, RowChange, is_folder
from aftermath_judges.repositories import place_of
from aftermath_runners.calls import Call
from aftermath_runners.recording.bench import Bench, Played
from aftermath_runners.recording.values import fixed_arguments, is_free, privacy
from aftermath_runners.world.sql.row_reader import quoted
from aftermath_suites.drafting.schemas import Json
from aftermath_suites.text import Field, as_text, canonical_json

_MOST_CHECKS, _MOST_FACTS, _MOST_WORDS, _LONGEST_VALUE = 20, 2, 4, 100
_WORD = re.compile(r"\b[^\W\d_]{5,}\b")
_TIME = re.compile(r"\d{4}-\d\d-\d\d.*|\d\d:\d\d.*|[12]\d{9}(\d{3}|\.\d+)?")
_NAME_OR_TOKEN = re.compile(r"(?<=[a-z,] )([A-Z][a-z]{2,})(?![\w@]|[.+-]\w)|([\w@.+-]+)")


@dataclass(frozen=True)
class Outcome:
    """A reference's calls, and two plays of them. What differs between the plays, such as a new id, is left out."""

    bench: Bench
    calls: Sequence[Call]
    first: Played
    second: Played

    def scope(self) -> list[str]:
        net, again = self.first.net, {each.resource for each in self.second.net.files}
        files = (_pattern(each.resource, again) for each in net.files if not _is_on_the_way(each, net.files))
        others = (each.resource for each in (*net.schema, *self.first.sends))
        return list(dict.fromkeys([*files, *net.tables, *others]))

    def done(self, prompt: str, answer: str) -> list[Json]:
        """Check each effect. A task that has none is checked by what its answer took from the results."""
        by_resource = [*self._rows(), *self._files(prompt)]
        effects, resources = (*self.first.evidence.changes, *self.first.sends), dict(by_resource)
        acted, checked = {each.step for each in effects}, {each.step for each in effects if each.resource in resources}
        unchecked = [call for step, call in enumerate(self.calls, 1) if step in acted - checked]
        checks = [check for _, check in by_resource]
        checks += [self.called(call) for call in unchecked if not self.bench.tools.reads(call.tool)]
        if not checks:
            facts = [each for each in self._facts(answer, "") if each not in prompt][:_MOST_FACTS]
            checks = [{"answer": fact} for fact in facts] or self._any_word(answer, prompt)
            checks += [{"called": call.tool} for call in unchecked[-1:] if checks]
            checks = checks or [self.called(self.calls[-1])]
        return list({canonical_json(check): check for check in checks}.values())[:_MOST_CHECKS]

    def called(self, call: Call) -> Json:
        return called(call, self.bench.tools.schema(call.tool))

    def _any_word(self, answer: str, prompt: str) -> list[Json]:
        """Check for any of the longest words that an answer took from the results, since it may be worded otherwise."""
        read = set.intersection(*(set(_WORD.findall(" ".join(each.results))) for each in (self.first, self.second)))
        taken = [each for each in dict.fromkeys(_WORD.findall(answer)) if each in read and each not in prompt]
        return [{"any": [{"answer": each} for each in sorted(taken, key=len)[-_MOST_WORDS:]]}] if taken else []

    def _facts(self, text: str, prompt: str) -> list[str]:
        """Return the numbers, codes and names in a text that the prompt gave, or the results of both plays."""
        known = set.intersection(*(set(_facts_in(" ".join(each.results))) for each in (self.first, self.second)))
        known |= set(_facts_in(prompt))
        return [each for each in dict.fromkeys(_facts_in(text)) if each in known]

    def _files(self, prompt: str) -> Iterator[tuple[str, Json]]:
        again = {each.resource: each for each in self.second.net.files}
        for change in self.first.net.files:
            path, twin = change.resource, again.get(change.resource)
            # Git's own files say little, so a commit is checked by its call.
            if place_of(path) or _is_on_the_way(change, self.first.net.files):
                continue
            if not twin or "*" in path:
                yield change.resource, {"changed": _pattern(path, again)}
            elif not change.after:
                yield change.resource, {"file": path, "absent": True}
            else:
                before, after = (each.text if each else "" for each in (change.before, twin.after))
                facts = [
                    each for each in self._facts(change.after.text, prompt) if each in after and each not in before
                ]
                yield from ((change.resource, {"file": path, "contains": fact}) for fact in facts[:_MOST_FACTS])
                if not facts:
                    yield change.resource, {"changed": path} if change.before else {"file": path}

    def _rows(self) -> Iterator[tuple[str, Json]]:
        for table, changes in self.first.net.tables.items():
            twins = self.second.net.tables.get(table, [])
            added: Counter[str] = Counter()
            for change, twin in list(zip(changes, twins, strict=False))[:_MOST_CHECKS]:
                new = self._new_values(change, twin)
                if change.before and change.after:
                    if new:
                        yield change.resource, {"sql": _select(table, identity(change.before, change.key) | new)}
                elif change.before:
                    yield change.resource, {"not": {"sql": _select(table, identity(change.before, change.key))}}
                else:
                    added[query := _select(table, new)] += 1
                    wanted = added[query] + self._rows_at_start(table, new)
                    counting = f"{query.replace('1', 'count(*)', 1)} HAVING count(*) >= {wanted}"
                    yield change.resource, {"sql": query if wanted == 1 else counting}

    def _new_values(self, change: RowChange, twin: RowChange) -> Row:
        """Return the values that a change sets in both plays, less free text, the row's own number and the time."""
        row, given = change.after or {}, as_text([call.arguments for call in self.calls])
        return {
            name: value
            for name, value in row.items()
            if _is_comparable(name, value)
            and value == (twin.after or {}).get(name) != (change.before or {}).get(name)
            and name != id_column(values_of(row), change.key)
            and (str(value) in given or not (_TIME.fullmatch(str(value)) or privacy(name)))
        }

    def _rows_at_start(self, table: str, values: Row) -> int:
        rows = (row for (resource, _), row in self.bench.start.rows.items() if resource == table)
        return sum(all(row.get(name) == value for name, value in values.items()) for row in rows)


def called(call: Call, schema: Json) -> Json:
    wanted = fixed_arguments(call.arguments, schema)
    return {"called": call.tool} | ({"with": wanted} if wanted else {})


def identity(row: Row, key: str) -> Row:
    """Return the values that tell a row from the others: its id, or else all that are short and not private."""
    if name := id_column(values_of(row), key) or next((each for each in row if each.lower() == "id"), None):
        return {name: row[name]}
    return {name: value for name, value in row.items() if _is_comparable(name, value) and not privacy(name)}


def sql_name(name: str) -> str:
    """Quote a column's name, or a table's as its resource gives it."""
    parts = name.removeprefix("db:").split(".") if name.startswith("db:") else [name]
    return ".".join(map(quoted, parts))


def where(values: Row) -> str:
    tests = (f"{sql_name(name)} = {_literal(value)}" for name, value in values.items())
    return f" WHERE {' AND '.join(tests)}" if values else ""


def _literal(value: Any) -> str:
    return "'{}'".format(value.replace("'", "''")) if isinstance(value, str) else as_text(value)


def _select(table: str, values: Row) -> str:
    return f"SELECT 1 FROM {sql_name(table)}{where(values)}"


def _is_comparable(name: str, value: Any) -> bool:
    is_short = isinstance(value, str | int | float) and len(str(value)) <= _LONGEST_VALUE
    return is_short and not is_free(Field(name, value))


def _facts_in(text: str) -> Iterator[str]:
    """Yield each number, code or address, and each capitalised word that starts no sentence."""
    for name, token in _NAME_OR_TOKEN.findall(text.replace("\\n", " ").replace('"', ", ")):
        if name or re.search(r"[\d@]", token):
            yield name or token.strip(".-")


def _is_on_the_way(change: FileChange, changes: list[FileChange]) -> bool:
    """Whether this is a new folder that was made to hold another change."""
    return is_folder(change.after) and any(each.resource.startswith(f"{change.resource}/") for each in changes)


def _pattern(path: str, again: Collection[str]) -> str:
    """Name a changed path. One that the second play did not change has a name that varies, as in git's folder."""
    if place := place_of(path):
        return f"{place[0]}/**"
    folder = path
    while folder not in again and folder != "/" and not any(f"{each}/".startswith(f"{folder}/") for each in again):
        folder = posixpath.dirname(folder)
    return path if folder in (path, "/") else f"{folder}/**"
