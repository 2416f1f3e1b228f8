"""Read a snapshot's tables as text. Rows that a suite's cases share are read once."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from aftermath_judges.evidence import Row
from aftermath_judges.private.recent import Recent
from aftermath_judges.snapshots import EditedRows, RowKey

Cells = tuple[tuple[str, str], ...]
MOST_ROWS = 250_000


def cells(row: Row) -> Cells:
    return tuple([(name, str(value)) for name, value in row.items() if value is not None])


@dataclass(eq=False)
class Table:
    rows: Mapping[RowKey, Row]
    _variants: "Recent[Table]" = field(default_factory=lambda: Recent(MOST_ROWS))

    @cached_property
    def cells(self) -> tuple[Cells, ...]:
        return tuple(map(cells, self.rows.values()))

    @cached_property
    def texts(self) -> tuple[str, ...]:
        """Each distinct value."""
        return tuple(dict.fromkeys(value for row in self.rows.values() for _, value in cells(row)))

    def edited(self, edits: dict[RowKey, Row | None]) -> "Table":
        # As text, since 1 and 1.0 are equal and yet are spelt differently.
        return self._variants.get(
            (repr(edits),), len(self.rows), lambda: Table(EditedRows(self.rows, (), edits).whole())
        )


@dataclass(frozen=True)
class _Same:
    """Equal only for the very same object, which it keeps alive."""

    identity: int
    kept: object = field(compare=False)


_shared: Recent[dict[str, Table]] = Recent(MOST_ROWS)


def tables_in(rows: Mapping[RowKey, Row]) -> dict[str, Table]:
    """Return the tables that have rows, in the order of the rows."""
    if not isinstance(rows, EditedRows):
        return _split(rows)
    tables = dict(_shared.get((_Same(id(rows.base), rows.base),), len(rows.base), lambda: _split(rows.base)))
    for name in dict.fromkeys(name for name, _ in rows.edits):
        edits = {key: row for key, row in rows.edits.items() if key[0] == name}
        tables[name] = tables.get(name, Table({})).edited(edits)
    return {name: tables[name] for name in (*rows.tables, *tables) if name in tables and tables[name].rows}


def _split(rows: Mapping[RowKey, Row]) -> dict[str, Table]:
    tables: dict[str, dict[RowKey, Row]] = defaultdict(dict)
    for key, row in rows.items():
        tables[key[0]][key] = row
    return {name: Table(each) for name, each in tables.items()}
