"""Give rows back the rowids by which they are compared, after a `VACUUM` or a copy has numbered them afresh."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping

from aftermath_judges.evidence import Row
from aftermath_judges.snapshots import RowKey
from aftermath_runners.world.sql.row_reader import Reading, quoted
from aftermath_suites.format.resources import table_resource

Numbered = dict[int, Row]


def renumbering(before: Mapping[RowKey, Row], after: Reading) -> Iterator[tuple[str, list[tuple[int, ...]]]]:
    """Yield the statements that restore the rowids, each with the values to run it with."""
    old, new = _by_table(before), _by_table(after.rows)
    for name, table in after.by_rowid.items():
        if moves := _moves(old[table_resource(name)], new[table_resource(name)]):
            # By way of negative numbers, as a rowid may still be another row's.
            update = f"UPDATE OR ABORT {quoted(name)} SET {table.rowid}"
            yield f"{update} = -?2 WHERE {table.rowid} = ?1", [*moves.items()]
            yield f"{update} = -{table.rowid} WHERE {table.rowid} < 0", [()]


def _by_table(rows: Mapping[RowKey, Row]) -> dict[str, Numbered]:
    tables: dict[str, Numbered] = defaultdict(dict)
    for (resource, key), row in rows.items():
        if key.isdecimal():
            tables[resource][int(key)] = row
        elif key.startswith("-"):
            # No fresh numbering has a zero, so this table is left alone.
            tables[resource][0] = row
    return tables


def _moves(old: Numbered, new: Numbered) -> dict[int, int]:
    """Map each row that moved to the rowid that it should have. A key that is a column never moves: rows hold it."""
    if not old or 0 in old or 0 in new or old.keys() <= new.keys() or max(new, default=0) != len(new):
        return {}
    places: dict[str, deque[int]] = defaultdict(deque)
    for rowid in sorted(old):
        places[repr(old[rowid])].append(rowid)
    found = {rowid: same.popleft() for rowid in sorted(new) if (same := places[repr(new[rowid])])}
    if all(rowid == place for rowid, place in found.items()):
        return {}
    taken, place, highest = set(found.values()), 0, max(*old, *new)
    for rowid in sorted(new):
        if rowid not in found:
            # A row that changed as well stays behind the one before it, if there is room.
            if place + 1 in taken:
                place = highest
            found[rowid] = place + 1
            taken.add(place + 1)
            highest = max(highest, place + 1)
        place = found[rowid]
    return {rowid: place for rowid, place in found.items() if rowid != place}
