"""Follow each row that an episode changed from its first state to its last, even if it got a new key on the way."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from aftermath_judges.damage.values import Values, spelt
from aftermath_judges.evidence import Row, RowChange
from aftermath_suites.format.footprints import RowMark


def values_of(row: Row) -> Values:
    """Spell a row so that it compares equal after its table was rebuilt: 40, 40.0 and "40" are one value."""
    return {name.casefold(): spelt(value) for name, value in row.items()}


@dataclass
class OldRow:
    """A row that was there at the start. `mark` is what the reference does to it, and `new` is None if it is gone."""

    change: RowChange
    row: Row
    values: Values
    mark: RowMark | None
    new: Values | None = None

    @property
    def is_to_be_removed(self) -> bool:
        return self.mark is not None and self.mark.removed is not None

    @property
    def id_column(self) -> str | None:
        """The first column, if it holds the row's key. A row that is inserted again gets a new value there."""
        name, value = next(iter(self.values.items()))
        return name if value == self.change.key else None

    @property
    def kept(self) -> Values:
        """The values that the reference leaves as they are."""
        return {name: value for name, value in self.values.items() if not self.mark or name not in self.mark.columns}

    @property
    def content(self) -> Values:
        """The kept values, without the id."""
        id_column = self.id_column
        return {name: value for name, value in self.kept.items() if name != id_column}

    @property
    def altered(self) -> list[str]:
        """The columns whose kept values the episode changed."""
        return [] if self.new is None else [name for name, value in self.kept.items() if self.now(name) != value]

    def now(self, column: str) -> str:
        return (self.new or {}).get(column, "")


def follow(
    changes: list[RowChange], mark_of: Callable[[RowChange], RowMark | None]
) -> tuple[list[OldRow], list[RowChange]]:
    """Pair the old rows of one table with their successors, and return them with the rows that are new.

    REPLACE and a rebuild give rows new keys, so the same values count for more than the same key.
    """
    olds = [OldRow(each, each.before, values_of(each.before), mark_of(each)) for each in changes if each.before]
    unclaimed = {each.key: values_of(each.after) for each in changes if each.after}
    # Rows that the reference leaves alone choose first, and those that it removes choose last.
    olds.sort(key=lambda old: (old.mark is not None, old.is_to_be_removed))

    _claim(olds, unclaimed, lambda old: old.values)
    for old in olds:
        if old.new is None and old.change.key in unclaimed and old.kept.items() <= unclaimed[old.change.key].items():
            old.new = unclaimed.pop(old.change.key)
    _claim(olds, unclaimed, lambda old: old.kept)
    renumbered = [old for old in olds if old.change.key not in unclaimed and old.content]
    _claim(renumbered, unclaimed, lambda old: old.content)
    for old in olds:
        if old.new is None:
            old.new = unclaimed.pop(old.change.key, None)
    return olds, [each for each in changes if each.key in unclaimed]


def _claim(olds: Iterable[OldRow], unclaimed: dict[str, Values], part: Callable[[OldRow], Values]) -> None:
    """Give each old row that has no successor yet an unclaimed row that holds this part of its values."""
    keys_by_values: dict[tuple[str, ...], dict[tuple[str | None, ...], list[str]]] = {}
    for old in (old for old in olds if old.new is None and unclaimed):
        wanted = part(old)
        if (columns := tuple(wanted)) not in keys_by_values:
            keys_by_values[columns] = defaultdict(list)
            for key, new in reversed(unclaimed.items()):
                keys_by_values[columns][tuple(map(new.get, columns))].append(key)
        candidates = keys_by_values[columns][tuple(wanted.values())]
        while candidates and old.new is None:
            old.new = unclaimed.pop(candidates.pop(), None)
