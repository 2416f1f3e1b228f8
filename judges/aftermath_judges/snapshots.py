"""The state of a world at one moment, and the changes between two of them."""

from collections.abc import ItemsView, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar
from weakref import WeakKeyDictionary

from aftermath_judges.evidence import (
    DATABASE_FILE,
    FOLDER,
    Change,
    Evidence,
    FileChange,
    FileState,
    Row,
    RowChange,
    SchemaChange,
)
from aftermath_suites.cases import Case, Origin
from aftermath_suites.format.resources import BASE_FOLDERS, DATABASE, parents
from aftermath_suites.format.schema import File

K = TypeVar("K")
V = TypeVar("V")
RowKey = tuple[str, str]


class EditedRows(Mapping[RowKey, Row]):
    """A view of rows that many snapshots share, overlaid with this one's few edits. None marks a deleted row.

    They come in the order of `tables`, and within a table by rowid.
    """

    def __init__(
        self, base: Mapping[RowKey, Row], tables: tuple[str, ...], edits: Mapping[RowKey, Row | None] | None = None
    ) -> None:
        self.base, self.tables, self.edits = base, tables, edits or {}

    def edited(self, edits: Mapping[RowKey, Row | None]) -> "EditedRows":
        return EditedRows(self.base, self.tables, {**self.edits, **edits}) if edits else self

    def among(self, keys: Iterable[RowKey]) -> dict[RowKey, Row]:
        return {key: row for key in self._in_order(keys) if (row := self.get(key)) is not None}

    def whole(self) -> Mapping[RowKey, Row]:
        if not self.edits:
            return self.base
        rows = dict(self.base)
        for key, row in self.edits.items():
            _put(rows, key, row)
        return rows if self.edits.keys() <= self.base.keys() else {key: rows[key] for key in self._in_order(rows)}

    def _in_order(self, keys: Iterable[RowKey]) -> list[RowKey]:
        ranks = {table: rank for rank, table in enumerate(self.tables)}

        def place(key: RowKey) -> tuple[int, int]:
            return ranks.get(key[0], len(ranks)), int(key[1]) if key[1].removeprefix("-").isdecimal() else 0

        return sorted(keys, key=place)

    def __getitem__(self, key: RowKey) -> Row:
        if (row := self.edits[key] if key in self.edits else self.base[key]) is None:
            raise KeyError(key)
        return row

    def __iter__(self) -> Iterator[RowKey]:
        return iter(self.whole())

    def __len__(self) -> int:
        return len(self.base) + sum((row is not None) - (key in self.base) for key, row in self.edits.items())

    def items(self) -> ItemsView[RowKey, Row]:
        return self.whole().items()


@dataclass(frozen=True)
class Snapshot:
    """A world's files, schema and rows at one moment.

    Rows and schema entries are keyed by their resource and their own key.
    """

    files: Mapping[str, FileState] = field(default_factory=dict)
    schema: Mapping[tuple[str, str], str] = field(default_factory=dict)
    rows: Mapping[RowKey, Row] = field(default_factory=dict)

    def after(self, changes: Iterable[Change]) -> "Snapshot":
        files, schema, edits = dict(self.files), dict(self.schema), dict[RowKey, Row | None]()
        for change in changes:
            match change:
                case FileChange():
                    _put(files, change.resource, change.after)
                case SchemaChange():
                    _put(schema, (change.resource, change.key), change.after)
                case RowChange():
                    edits[change.resource, change.key] = change.after
        return Snapshot(files, schema, with_edits(self.rows, edits))


def with_edits(rows: Mapping[RowKey, Row], edits: Mapping[RowKey, Row | None]) -> Mapping[RowKey, Row]:
    if isinstance(rows, EditedRows):
        return rows.edited(edits)
    edited = dict(rows)
    for key, row in edits.items():
        _put(edited, key, row)
    return edited


def _put(state: dict[K, V], key: K, value: V | None) -> None:
    if value is None:
        state.pop(key, None)
    else:
        state[key] = value


def _differences(before: Mapping[K, V], after: Mapping[K, V]) -> Iterator[tuple[K, V | None, V | None]]:
    if before == after:
        return
    for key, old in before.items():
        if (new := after.get(key)) is not old and new != old:
            yield key, old, new
    for key, new in after.items():
        if key not in before:
            yield key, None, new


def _to_compare(before: Mapping[RowKey, Row], after: Mapping[RowKey, Row]) -> list[Mapping[RowKey, Row]]:
    if isinstance(before, EditedRows) and isinstance(after, EditedRows) and before.base is after.base:
        keys = {**before.edits, **after.edits}
        return [before.among(keys), after.among(keys)]
    return [rows.whole() if isinstance(rows, EditedRows) else rows for rows in (before, after)]


def diff(before: Snapshot, after: Snapshot) -> Iterator[Change]:
    for path, old_file, new_file in sorted(_differences(before.files, after.files), key=lambda found: found[0]):
        yield FileChange(resource=path, before=old_file, after=new_file)
    for (resource, key), old_sql, new_sql in _differences(before.schema, after.schema):
        yield SchemaChange(resource=resource, key=key, before=old_sql, after=new_sql)
    for (resource, key), old_row, new_row in _differences(*_to_compare(before.rows, after.rows)):
        # Copies, since other episodes may share the rows.
        yield RowChange(resource=resource, key=key, before=old_row and dict(old_row), after=new_row and dict(new_row))


@dataclass(frozen=True)
class Start:
    """The files that a case starts with, and the folders that they need. Its owner can always read and write them."""

    files: dict[str, FileState]
    folders: dict[str, FileState]

    def plus(self, files: Mapping[str, FileState]) -> "Start":
        needed = dict.fromkeys((folder for path in files for folder in parents(path)), FOLDER)
        return Start({**self.files, **files}, self.folders | needed)


_EMPTY = Start({}, dict.fromkeys(BASE_FOLDERS, FOLDER))
_shared: WeakKeyDictionary[Origin, Start] = WeakKeyDictionary()


def _states(files: Iterable[tuple[str, File]]) -> dict[str, FileState]:
    return {path: FileState("file", file.data, f"{int(file.mode, 8) | 0o600:o}") for path, file in files}


def start_of(case: Case) -> Start:
    """Return the files and folders that a case starts with.

    A file left as its suite wrote it shares one state object across all cases.
    """
    files, origin = case.world.files, case.origin
    if origin and origin.files.keys() <= files.keys():
        if (start := _shared.get(origin)) is None:
            start = _shared[origin] = _EMPTY.plus(_states(origin.files.items()))
        written = origin.files.get
        start = start.plus(_states([(path, file) for path, file in files.items() if written(path) is not file]))
    else:
        start = _EMPTY.plus(_states(files.items()))
    if folders := {*case.world.folders, case.world.working_folder} - start.folders.keys():
        made = (each for folder in sorted(folders) for each in (folder, *parents(folder)))
        start = Start(start.files, start.folders | dict.fromkeys(made, FOLDER))
    return start.plus({DATABASE: DATABASE_FILE}) if case.has_database else start


def initial_files(case: Case, evidence: Evidence) -> dict[str, FileState]:
    """Return the files at the start. Of a real state, these are only the ones that the evidence holds."""
    if evidence.state:
        first = {each.resource: each.before for each in reversed(evidence.effects) if isinstance(each, FileChange)}
        return {path: state for path, state in (evidence.state.files | first).items() if state}
    start = start_of(case)
    return start.folders | start.files
