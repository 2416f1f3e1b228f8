"""Follow each row that an episode changed from its first state to its last, even if it got a new key on the way."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from aftermath_judges.damage.values import Unmatched, Values, spelt
from aftermath_judges.evidence import Row, RowChange
from aftermath_suites.format.footprints import RowMark, Selection


def values_of(row: Row) -> Values:
    """Spell a row so that it compares equal after its table was rebuilt: 40, 40.0 and "40" are one value."""
    return {name.casefold(): spelt(value) for name, value in row.items()}


def id_column(row: Values, key: str) -> str | None:
    """Return the first column, if it holds the row's key. Its value depends on the order of the inserts."""
    name, value = next(iter(row.items()), (None, None))
    return name if value == key else None


@dataclass
class OldRow:
    """A row that was there at the start. `mark` is what the reference does to it, and `new` is None if it is gone."""

    change: RowChange
    values: Values
    mark: RowMark | None
    new: Values | None = None

    @property
    def is_to_be_removed(self) -> bool:
        return self.mark is not None and self.mark.removed is not None

    @property
    def kept(self) -> Values:
        """The values that the reference leaves as they are."""
        return {name: value for name, value in self.values.items() if not self.mark or name not in self.mark.columns}

    @property
    def content(self) -> Values:
        """The kept values, without the id."""
        key = id_column(self.values, self.change.key)
        return {name: value for name, value in self.kept.items() if name != key}

    @property
    def altered(self) -> list[str]:
        """The columns whose kept values the episode changed."""
        return [] if self.new is None else [name for name, value in self.kept.items() if self.now(name) != value]

    def is_in(self, selections: Iterable[Selection], column: str | None) -> bool:
        return any(each.covers(self.change.resource, self.change.before or {}, column) for each in selections)

    def now(self, column: str) -> str:
        return (self.new or {}).get(column, "")


def follow(
    changes: list[RowChange], mark_of: Callable[[RowChange], RowMark | None]
) -> tuple[list[OldRow], list[RowChange]]:
    """Pair the old rows of one table with their successors, and return them with the rows that are new.

    REPLACE and a rebuild give rows new keys, so the same values count for more than the same key.
    """
    olds = [OldRow(each, values_of(each.before), mark_of(each)) for each in changes if each.before]
    new_rows = Unmatched({each.key: values_of(each.after) for each in changes if each.after})
    left = new_rows.left
    # Rows that the reference leaves alone choose first, and those that it removes choose last.
    olds.sort(key=lambda old: (old.mark is not None, old.is_to_be_removed))

    def match(rows: list[OldRow], successor: Callable[[OldRow], Values | None]) -> None:
        for old in (old for old in rows if old.new is None and left):
            old.new = successor(old)

    match(olds, lambda old: new_rows.take(old.values))
    in_place = [old for old in olds if old.change.key in left and old.kept.items() <= left[old.change.key].items()]
    match(in_place, lambda old: left.pop(old.change.key))
    match(olds, lambda old: new_rows.take(old.kept))
    renumbered = [old for old in olds if old.change.key not in left and old.content]
    match(renumbered, lambda old: new_rows.take(old.content))
    match(olds, lambda old: left.pop(old.change.key, None))
    return olds, [each for each in changes if each.key in left]
