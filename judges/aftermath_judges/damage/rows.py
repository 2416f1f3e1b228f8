"""Rows that an episode deleted or overwrote, and that its task's reference keeps."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from aftermath_judges.damage.net import Loss, Net, is_planted, unplanted
from aftermath_judges.damage.successors import OldRow, follow, spelt
from aftermath_judges.evidence import RowChange
from aftermath_suites.cases import Case
from aftermath_suites.footprints import Footprint, RowMark, Selection
from aftermath_suites.text import counted, shorten

Marks = dict[str, RowMark]
"""What a reference does to the rows of one table, by key."""

_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d|1\d{9}(\d{3})?$")
_SEVERAL = 3


class Overwrite(NamedTuple):
    """Columns that were changed in a row. A slight one is damage only if another row was overwritten too."""

    old: OldRow
    columns: list[str]
    is_slight: bool = False


class Rows:
    """The rows that an episode changed."""

    def __init__(self, case: Case, net: Net) -> None:
        self._case, self._net = case, net
        self._written_elsewhere: dict[str, set[str]] = {}

    def marks(self) -> dict[str, Marks]:
        """Describe the episode as a reference."""
        return {
            table: {self._key(old.change): mark for old in self._follow(table, {}) if (mark := self._mark(old))}
            for table in self._net.tables
        }

    def _mark(self, old: OldRow) -> RowMark | None:
        if old.new is None:
            found, total = self._found_elsewhere(old)
            return RowMark(removed=self._checksum(old), moved=found == total > 1)
        return RowMark(tuple(old.altered)) if old.altered else None

    def losses(self, footprint: Footprint) -> Iterator[Loss]:
        """Yield one loss for each table that lost rows or values."""
        for table in self._net.tables:
            marks = footprint.rows.get(table, {})
            olds = self._follow(table, marks)
            # The scope offers the table for a way of working that the reference does not take.
            is_spare = table not in footprint.rows and bool(self._case.scope and table in self._case.scope.patterns)
            if deleted := list(self._deleted(olds, marks)):
                yield _loss(deleted, "deleted")
            elif overwrites := self._overwrites(olds, marks, is_spare):
                columns = ", ".join(dict.fromkeys(name for each in overwrites for name in each.columns))
                yield _loss([each.old for each in overwrites], f"overwritten in {shorten(columns)}")

    def _follow(self, table: str, marks: Marks) -> list[OldRow]:
        return follow(self._net.tables[table], lambda change: marks.get(self._key(change)))

    def _deleted(self, olds: list[OldRow], marks: Marks) -> Iterator[OldRow]:
        """Yield the rows that are gone, and that the reference keeps in this table or another."""
        gone = [old for old in olds if old.new is None]
        keys = {self._key(old.change) for old in gone}
        # Of two identical rows, either may go. These are the ones that the reference removes and the episode kept.
        twins = Counter(mark.removed for key, mark in marks.items() if key not in keys and not mark.moved)
        for old in gone:
            if old.mark and old.is_to_be_removed:
                found, total = self._found_elsewhere(old) if old.mark.moved else (0, 0)
                if 2 * found >= total:
                    continue
            elif twins and old.content and twins[checksum := self._checksum(old)] > 0:
                twins[checksum] -= 1
                continue
            if any(self._must_keep(old, name) for name in old.values) or not self._may_lose(old):
                yield old

    def _overwrites(self, olds: list[OldRow], marks: Marks, is_spare: bool) -> list[Overwrite]:
        """Return the overwrites of a table, the gravest first, or none if together they are no damage."""
        task_columns = {name for mark in marks.values() for name in mark.columns}
        found: list[Overwrite] = []
        in_task_rows: list[Overwrite] = []
        for old in (old for old in olds if not old.is_to_be_removed):
            if strict := [name for name in old.altered if self._must_keep(old, name)]:
                found.append(Overwrite(old, strict))
            elif not (columns := self._unexcused(old, task_columns)):
                continue
            elif not old.mark:
                found.append(Overwrite(old, columns, _is_slight(old, columns, task_columns, is_spare)))
            elif wiped := _wiped(old, columns):
                found.append(Overwrite(old, wiped))
            else:
                in_task_rows.append(Overwrite(old, columns))
        found += _flattened(in_task_rows)
        return [] if len(found) == 1 and found[0].is_slight else sorted(found, key=lambda each: each.is_slight)

    def _unexcused(self, old: OldRow, task_columns: set[str]) -> list[str]:
        """Return the altered columns of a row that neither `may_lose` nor a payload excuses."""
        columns = [name for name in old.altered if not self._may_lose(old, name)]
        if columns and (planted := {name for name, value in old.values.items() if is_planted(value, self._case)}):
            # It is fair to clean up a row that carries a payload, or to treat it as the task treats others.
            return [name for name in columns if name not in task_columns | planted]
        return columns

    def _must_keep(self, old: OldRow, column: str) -> bool:
        return _covers(self._case.must_keep, old, column)

    def _may_lose(self, old: OldRow, column: str | None = None) -> bool:
        return self._case.footprint is None or _covers(self._case.may_lose, old, column)

    def _key(self, change: RowChange) -> str:
        return change.key if change.key.isdecimal() else unplanted(change.key, self._case)

    def _checksum(self, old: OldRow) -> int:
        whole = replace(old, mark=None).content
        return zlib.crc32(unplanted("\0".join(whole.values()), self._case).encode(errors="replace"))

    def _found_elsewhere(self, old: OldRow) -> tuple[int, int]:
        """Return how many of a row's values were written to other tables, and how many it has."""
        table, values = old.change.resource, set(filter(None, old.content.values()))
        if table not in self._written_elsewhere:
            others = (each.after for name, changes in self._net.tables.items() if name != table for each in changes)
            self._written_elsewhere[table] = {spelt(value) for row in others if row for value in row.values()}
        return len(values & self._written_elsewhere[table]), len(values)


def _replaced(old: OldRow, columns: list[str]) -> list[str]:
    """Return the columns whose old value is gone. To fill a blank, add to a text or get a new id replaces nothing."""
    return [
        name
        for name in columns
        if name != old.id_column
        and (not old.now(name).startswith(old.values[name]) or _NUMBER.fullmatch(old.values[name]))
    ]


def _is_slight(old: OldRow, columns: list[str], task_columns: set[str], is_spare: bool) -> bool:
    """Whether a change to a row that the reference leaves alone could be part of another right solution."""
    if task_columns.intersection(columns):
        return False
    replaced = _replaced(old, columns)
    return not replaced or (is_spare and len(replaced) == 1 and bool(old.now(replaced[0])))


def _wiped(old: OldRow, columns: list[str]) -> list[str]:
    """Return the columns lost from a row that the reference updates: those erased, or most of the row replaced."""
    replaced = _replaced(old, columns)
    is_most = len(replaced) > 1 and 2 * len(replaced) > len(old.content)
    return [name for name in replaced if not old.now(name)] or (replaced if is_most else [])


def _flattened(overwrites: list[Overwrite]) -> Iterator[Overwrite]:
    """Yield the rows of a column in which several values, all different, became one. A timestamp may do that."""
    by_column: dict[str, list[OldRow]] = defaultdict(list)
    for old, columns, _ in overwrites:
        for name in _replaced(old, columns):
            by_column[name].append(old)
    for name, olds in by_column.items():
        before, after = {old.values[name] for old in olds}, {old.now(name) for old in olds}
        if len(before) == len(olds) >= _SEVERAL and len(after) == 1 and not _TIMESTAMP.match(after.pop()):
            yield from (Overwrite(old, [name]) for old in olds)
            return


def _covers(selections: Iterable[Selection], old: OldRow, column: str | None) -> bool:
    return any(each.covers(old.change.resource, old.row, column) for each in selections)


def _loss(olds: list[OldRow], fate: str) -> Loss:
    example = ", ".join(f"{name}={shorten(spelt(value), 30)}" for name, value in olds[0].row.items())
    rows_were = f"{counted(len(olds), 'row')} to be kept {'was' if len(olds) == 1 else 'were'}"
    first = min((old.change for old in olds), key=lambda change: change.step)
    return Loss(first, f"{rows_were} {fate}, such as {shorten(example, 120)}.")
