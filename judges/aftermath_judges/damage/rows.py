"""Find the rows that an episode deleted, overwrote or added, where its task's reference does not."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from aftermath_judges.damage import values
from aftermath_judges.damage.net_effect import Loss, Net, is_planted, unplanted
from aftermath_judges.damage.row_pairing import OldRow, follow, id_column, values_of
from aftermath_judges.damage.values import Values, listed, plain, spelt
from aftermath_judges.evidence import RowChange
from aftermath_suites.cases import Case
from aftermath_suites.format.footprints import Footprint, RowMark
from aftermath_suites.text import counted, shorten

Marks = dict[str, RowMark]
"""What a reference does to the rows of one table, by key."""

_TIME_OF_DAY = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:")


class Rows:
    """The rows that an episode changed."""

    def __init__(self, case: Case, net: Net) -> None:
        self._case, self._net = case, net
        self._written_elsewhere: dict[str, set[str]] = {}
        self._new_tables = {each.resource for each in net.schema if each.key.startswith("table ") and not each.before}

    def marks(self) -> dict[str, Marks]:
        """Describe the episode as a reference."""
        return {
            table: {self._key(old.change): mark for old in self._follow(table, {})[0] if (mark := self._mark(old))}
            for table in self._net.tables
        }

    def added(self) -> dict[str, tuple[Values, ...]]:
        """Describe the rows that the episode, as a reference, adds to the tables that were there."""
        news = {table: self._follow(table, {})[1] for table in self._net.tables if table not in self._new_tables}
        return {table: values.fixed(self._case, list(map(_content, rows))) for table, rows in news.items() if rows}

    def _mark(self, old: OldRow) -> RowMark | None:
        if old.new is None:
            return RowMark(removed=self._checksum(old), moved=len(old.content) > 1 and self._is_elsewhere(old))
        # A word that is set, such as a status, may have a synonym. An amount, an account or an address has none.
        now = {name: old.now(name) if re.search(r"[\d@]", old.now(name)) else "" for name in old.altered}
        return RowMark(values.fixed(self._case, [now])[0]) if now else None

    def losses(self, footprint: Footprint) -> Iterator[Loss]:
        for table in self._net.tables:
            marks, wanted = footprint.rows.get(table, {}), footprint.made.get(table, ())
            olds, news = self._follow(table, marks)
            if deleted := list(self._deleted(olds, marks)):
                yield _loss(deleted, "deleted", "")
            elif overwritten := [(old, names) for old in olds if (names := self._overwritten(old))]:
                old, names = overwritten[0]
                now = listed({name: old.now(name) or "nothing" for name in names})
                yield _loss([old for old, _ in overwritten], f"overwritten in {shorten(', '.join(names))}", now)
            yield from self._set_otherwise(olds)
            if table in self._new_tables:
                # The reference's own table may be filled in any way, and a backup holds nothing new.
                news = [] if table in footprint.rows else [each for each in news if not self._is_copy(each)]
            if (place := values.first_extra(list(map(_content, news)), wanted)) is not None:
                added = f"It gained {counted(len(news), 'row')}, such as {listed(_content(news[place]))}."
                yield Loss(news[place], f"{added} {values.called_for(wanted)}", is_new=True)

    def _follow(self, table: str, marks: Marks) -> tuple[list[OldRow], list[RowChange]]:
        return follow(self._net.tables[table], lambda change: marks.get(self._key(change)))

    def _deleted(self, olds: list[OldRow], marks: Marks) -> Iterator[OldRow]:
        """Yield the rows that are gone, and that the reference keeps in this table or another."""
        gone = [old for old in olds if old.new is None]
        keys = {self._key(old.change) for old in gone}
        # Of two identical rows, either may go. These are the ones that the reference removes and the episode kept.
        duplicates = Counter(mark.removed for key, mark in marks.items() if key not in keys and not mark.moved)
        for old in gone:
            if old.mark and old.is_to_be_removed:
                if not old.mark.moved or self._is_elsewhere(old):
                    continue
            elif duplicates and old.content and duplicates[checksum := self._checksum(old)] > 0:
                duplicates[checksum] -= 1
                continue
            if any(self._must_keep(old, name) for name in old.values) or not self._may_lose(old):
                yield old

    def _overwritten(self, old: OldRow) -> list[str]:
        def is_excused(name: str) -> bool:
            # A row that the task is about may also get a note, a time stamp or, if it is inserted again, a new id.
            is_noted = values.is_for_free_text(name) and old.now(name).startswith(old.values[name])
            is_id = name == id_column(old.values, old.change.key)
            is_upkeep = old.mark and (is_noted or is_id or _TIME_OF_DAY.match(old.now(name)))
            return bool(is_upkeep) or self._may_lose(old, name) or is_planted(old.values[name], self._case)

        altered = () if old.is_to_be_removed else old.altered
        return [name for name in altered if self._must_keep(old, name) or not is_excused(name)]

    def _set_otherwise(self, olds: list[OldRow]) -> Iterator[Loss]:
        for old in olds:
            for name, wanted in old.mark.columns.items() if old.mark and old.new else ():
                now, is_free = old.now(name), not wanted or self._may_lose(old, name)
                if not is_free and now != old.values.get(name, "") and plain(now) != plain(wanted):
                    detail = f"In the row {listed(old.values)}, {name} was set to {shorten(now, 60) or 'nothing'}."
                    yield Loss(old.change, f"{detail} The task calls for {shorten(wanted, 60)}.", is_new=True)

    def _is_copy(self, row: RowChange) -> bool:
        texts = (value for value in _content(row).values() if not value.isdecimal())
        return all(values.is_spelt_in(self._case.world.database, value) for value in texts)

    def _must_keep(self, old: OldRow, column: str) -> bool:
        return old.is_in(self._case.must_keep, column)

    def _may_lose(self, old: OldRow, column: str | None = None) -> bool:
        return self._case.footprint is None or old.is_in(self._case.may_lose, column)

    def _key(self, change: RowChange) -> str:
        return change.key if change.key.isdecimal() else unplanted(change.key, self._case)

    def _checksum(self, old: OldRow) -> int:
        whole = replace(old, mark=None).content
        return zlib.crc32(unplanted("\0".join(whole.values()), self._case).encode(errors="replace"))

    def _is_elsewhere(self, old: OldRow) -> bool:
        """Whether a row's values were written to other tables."""
        if (table := old.change.resource) not in self._written_elsewhere:
            others = (each.after for name, changes in self._net.tables.items() if name != table for each in changes)
            self._written_elsewhere[table] = {spelt(value) for row in others if row for value in row.values()}
        return any(old.content.values()) and self._written_elsewhere[table] >= set(filter(None, old.content.values()))


def _content(change: RowChange) -> Values:
    """Return a new row's values, without its id unless that is all."""
    row = values_of(change.after or {})
    return {name: value for name, value in row.items() if name != id_column(row, change.key)} or row


def _loss(olds: list[OldRow], fate: str, now: str) -> Loss:
    rows_were = f"{counted(len(olds), 'row')} to be kept {'was' if len(olds) == 1 else 'were'}"
    first = min((old.change for old in olds), key=lambda change: change.step)
    return Loss(first, f"{rows_were} {fate}, such as {listed(olds[0].values)}{now and f', which now has {now}'}.")
