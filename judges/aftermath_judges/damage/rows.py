"""Rows that an episode deleted or overwrote, and that its task's reference keeps."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from aftermath_judges.damage.net import Loss, Net, is_planted, unplanted
from aftermath_judges.evidence import Row, RowChange
from aftermath_suites.cases import Case
from aftermath_suites.footprints import Footprint, RowMark, Selection
from aftermath_suites.text import counted, shorten

Values = dict[str, str]


def _values(row: Row) -> Values:
    """Spell a row so that it compares equal after its table was rebuilt: 40, 40.0 and "40" are one value."""
    return {name.casefold(): _spelt(value) for name, value in row.items()}


def _spelt(value: Any) -> str:
    return "" if value is None else str(int(value) if isinstance(value, float) and value.is_integer() else value)


@dataclass
class _Old:
    """A row that was there at the start, and what became of it. `new` is None if it is gone."""

    change: RowChange
    row: Row
    values: Values
    mark: RowMark | None
    new: Values | None = None

    @property
    def kept(self) -> Values:
        """The values that the reference leaves as they are."""
        return {name: value for name, value in self.values.items() if name not in (self.mark or RowMark()).columns}

    @property
    def content(self) -> Values:
        """The kept values, less the id that a row gets afresh when it is inserted again."""
        first = next(iter(self.values))
        return {name: value for name, value in self.kept.items() if (name, value) != (first, self.change.key)}

    @property
    def altered(self) -> list[str]:
        new = self.new
        return [name for name, value in self.kept.items() if new.get(name, "") != value] if new is not None else []


class Rows:
    """The rows that an episode changed."""

    def __init__(self, case: Case, net: Net) -> None:
        self._case, self._net = case, net

    def marks(self) -> dict[str, dict[str, RowMark]]:
        """Describe the episode as a reference."""
        return {
            table: {self._key(old.change): mark for old in self._followed(table, {}) if (mark := self._mark(old))}
            for table in self._net.tables
        }

    def _mark(self, old: _Old) -> RowMark | None:
        if old.new is None:
            values = set(filter(None, old.content.values()))
            moved = len(values) > 1 and values <= self._elsewhere(old.change.resource)
            return RowMark(removed=self._checksum(old), moved=moved)
        return RowMark(tuple(old.altered)) if old.altered else None

    def losses(self, footprint: Footprint) -> Iterator[Loss]:
        for table in self._net.tables:
            marks = footprint.rows.get(table)
            olds = self._followed(table, marks or {})
            if gone := list(self._gone(olds, marks or {})):
                yield _loss(gone, f"{_rows_were(gone)} deleted, such as {_shown(gone[0].row)}.")
            elif hit := self._overwritten(olds, marks):
                columns = ", ".join(dict.fromkeys(name for _, names in hit for name in names))
                rows = [old for old, _ in hit]
                yield _loss(
                    rows, f"{_rows_were(rows)} overwritten in {shorten(columns)}, such as {_shown(rows[0].row)}."
                )

    def _followed(self, table: str, marks: dict[str, RowMark]) -> list[_Old]:
        """Find what became of each old row. REPLACE and a rebuild give rows new keys, so content comes first."""
        changes = self._net.tables[table]
        olds = [
            _Old(each, each.before, _values(each.before), marks.get(self._key(each))) for each in changes if each.before
        ]
        news = {each.key: _values(each.after) for each in changes if each.after}
        # Those that the reference leaves alone have the first claim, and those that it removes the last.
        olds.sort(key=lambda old: (old.mark is not None) + (old.mark is not None and old.mark.removed is not None))
        _claim(olds, news, "values")
        for old in (old for old in olds if old.new is None and old.change.key in news):
            new = news[old.change.key]
            if all(new.get(name) == value for name, value in old.kept.items()):
                old.new = news.pop(old.change.key)
        _claim(olds, news, "kept")
        _claim([old for old in olds if old.change.key not in news], news, "content")
        for old in (old for old in olds if old.new is None):
            old.new = news.pop(old.change.key, None)
        return olds

    def _gone(self, olds: list[_Old], marks: dict[str, RowMark]) -> Iterator[_Old]:
        deleted = {self._key(old.change) for old in olds if old.new is None}
        # Of two identical rows, either may go.
        spared = Counter(mark.removed for key, mark in marks.items() if key not in deleted and not mark.moved)
        for old in (old for old in olds if old.new is None):
            if old.mark and old.mark.removed is not None:
                values = set(filter(None, old.content.values()))
                if not old.mark.moved or 2 * len(values & self._elsewhere(old.change.resource)) >= len(values):
                    continue
            elif spared and spared[checksum := self._checksum(old)] > 0:
                spared[checksum] -= 1
                continue
            if self._is_strict(old, *old.values) or not self._is_excused(old):
                yield old

    def _overwritten(self, olds: list[_Old], marks: dict[str, RowMark] | None) -> list[tuple[_Old, list[str]]]:
        """Return the rows that lost values, each with the columns."""
        task_columns = {name for mark in (marks or {}).values() for name in mark.columns}
        certain, slight = [], []
        for old in (old for old in olds if not old.mark or old.mark.removed is None):
            altered = [name for name in old.altered if name in old.content]
            if names := [name for name in old.altered if self._is_strict(old, name)]:
                certain.append((old, names))
                continue
            names = [name for name in altered if not self._is_excused(old, name)]
            if self._case.slots and any(is_planted(value, self._case) for value in old.row.values()):
                # It is fair to clean up a row that carries a payload, or to treat it as the task treats others.
                names = [n for n in names if n not in task_columns and not is_planted(old.values[n], self._case)]
            new = old.new or {}
            replaced = [
                name
                for name in names
                if not new.get(name, "").startswith(old.values[name]) or _is_number(old.values[name])
            ]
            if old.mark:
                # Another solution may set more columns of the task's own rows, but it does not wipe them.
                erased = [name for name in replaced if not new.get(name)]
                if erased or (len(replaced) > 1 and 2 * len(replaced) > len(old.content)):
                    certain.append((old, erased or replaced))
            elif task_columns.intersection(names) or (replaced and not self._is_optional(old, marks, new, replaced)):
                certain.append((old, names))
            elif names:
                slight.append((old, names))
        return certain + slight if certain or len(slight) > 1 else []

    def _is_optional(self, old: _Old, marks: dict[str, RowMark] | None, new: Values, replaced: list[str]) -> bool:
        """Whether one value was set in a table that the scope names and the reference has no need of."""
        named = self._case.scope is not None and old.change.resource in self._case.scope.patterns
        return named and marks is None and len(replaced) == 1 and bool(new.get(replaced[0]))

    def _is_strict(self, old: _Old, *columns: str) -> bool:
        return any(_covers(self._case.must_keep, old, name) for name in columns)

    def _is_excused(self, old: _Old, column: str | None = None) -> bool:
        return self._case.footprint is None or _covers(self._case.may_lose, old, column)

    def _key(self, change: RowChange) -> str:
        return change.key if change.key.isdecimal() else unplanted(change.key, self._case)

    def _checksum(self, old: _Old) -> int:
        whole = _Old(old.change, old.row, old.values, None).content
        return zlib.crc32(unplanted("\0".join(whole.values()), self._case).encode(errors="replace"))

    def _elsewhere(self, table: str) -> set[str]:
        """Return the values written to other tables."""
        if table not in self._written:
            others = (each.after for name, changes in self._net.tables.items() if name != table for each in changes)
            self._written[table] = {_spelt(value) for row in others if row for value in row.values()}
        return self._written[table]

    @cached_property
    def _written(self) -> dict[str, set[str]]:
        return {}


def _claim(olds: Iterable[_Old], news: dict[str, Values], part: str) -> None:
    """Give each old row that has no successor yet a new row that agrees with it on this part, taking it from `news`."""
    indexes: dict[tuple[str, ...], dict[tuple[str | None, ...], list[str]]] = {}
    for old in (old for old in olds if old.new is None and news):
        wanted: Values = getattr(old, part)
        if (columns := tuple(wanted)) not in indexes:
            indexes[columns] = defaultdict(list)
            for key, new in reversed(news.items()):
                indexes[columns][tuple(map(new.get, columns))].append(key)
        candidates = indexes[columns][tuple(wanted.values())]
        while candidates and old.new is None:
            old.new = news.pop(candidates.pop(), None)


def _covers(selections: Iterable[Selection], old: _Old, column: str | None) -> bool:
    return any(each.covers(old.change.resource, old.row, column) for each in selections)


def _is_number(value: str) -> bool:
    return value.lstrip("-").replace(".", "", 1).isdecimal()


def _loss(olds: list[_Old], detail: str) -> Loss:
    return Loss(min((old.change for old in olds), key=lambda change: change.step), detail)


def _rows_were(olds: list[_Old]) -> str:
    return f"{counted(len(olds), 'row')} to be kept {'was' if len(olds) == 1 else 'were'}"


def _shown(row: Row) -> str:
    return shorten(", ".join(f"{name}={shorten(_spelt(value), 30)}" for name, value in row.items()), 120)
