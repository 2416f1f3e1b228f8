"""One episode's throw-away copy of the state: planting in it, reading what has changed, and querying it."""

import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from aftermath_judges.evidence import DATABASE_FILE, FOLDER, FileState, Row, RowChange, is_folder
from aftermath_judges.snapshots import EditedRows, RowKey, Snapshot, diff, with_edits
from aftermath_runners.calls import CallFailed
from aftermath_runners.jail.interface import Jail, Site
from aftermath_runners.servers import commits, sqlite_files
from aftermath_runners.servers.sqlite_files import SqliteImage, is_sqlite, main_file
from aftermath_runners.servers.state import POSTGRES, State
from aftermath_runners.servers.trees import Files, TooLarge, Tree, changed_paths
from aftermath_runners.world.interface import Rows, WorldError
from aftermath_suites.format.plants import Plant
from aftermath_suites.format.resources import parents
from aftermath_suites.format.schema import WorldSpec
from aftermath_suites.text import shorten

if TYPE_CHECKING:
    from aftermath_runners.servers.postgres import Running

_EDITS = TypeAdapter(list[dict[str, FileState | None]])


class Copy:
    """A folder that stands for `/`, with the state at its own path, and a server for each PostgreSQL cluster.

    `alarms` collects what could not be read.
    """

    def __init__(self, state: State, jail: Jail, site: Site, scratch: str) -> None:
        self._state, self._jail, self._site, self._scratch = state, jail, site, scratch
        self.tree = Tree(tempfile.mkdtemp(dir=scratch))
        self.postgres: list[Running] = []
        self.alarms: list[str] = []
        self._raw: Files = state.files
        self._files = dict(state.snapshot.files)
        self._schemas = {key: each.schema for key, each in state.databases.items()}
        self._edits: dict[str, dict[RowKey, Row | None]] = {}
        self._moments: dict[str, str] = {}
        # What the jail and a server's start leave outside the state, which is no part of the world.
        self._furniture: dict[str, FileState] = {}

    def build(self, world: WorldSpec, saved: Any = None) -> None:
        """Lay out the state with a world's files and plants in it, or else as it was saved."""
        first = self._state.files, *(each.files for each in self._state.clusters)
        files, *clusters = map(_edited, first, _EDITS.validate_python(saved)) if saved else map(dict, first)
        for cluster, its_files in zip(self._state.clusters, clusters, strict=True):
            from aftermath_runners.servers.postgres import Running

            self.postgres.append(Running(cluster, self._jail, self._scratch, its_files))
            self.postgres[-1].start(self._site)
        for resource, file in () if saved else world.files.items():
            self._plant(resource, partial(self._put, files, resource, FileState("file", file.data, file.mode)))
        for plant in () if saved else (each for each in world.plant if not each.result):
            self._plant(plant.file or plant.commit or plant.sql or "", partial(self._insert, files, plant))
        unchanged = {path: when for path, when in self._state.times.items() if files.get(path) is self._raw.get(path)}
        self.tree.lay(self._bare_folders() | files, self._jail.owner, unchanged)
        self._take(files)
        self._furniture = {path: each for path, each in self.tree.scan().items() if path not in files}
        self._raw = files | self._furniture

    def _bare_folders(self) -> dict[str, FileState]:
        """Return the folders and links that servers expect around the state."""
        offer, roots = self._state.offer, self._state.roots
        folders = ["/tmp", os.path.expanduser("~"), *(each.cwd for each in offer.servers.values() if each.cwd)]
        links = {path: roots[name] for name, path in offer.paths.items() if path != roots[name]}
        around = {path: FOLDER for path in map(os.path.realpath, folders) if path != "/"}
        around |= {path: FileState("link", os.fsencode(root)) for path, root in links.items()}
        return {path: each for path, each in around.items() if not self._state.holds(path)}

    def _plant(self, where: str, planting: Callable[[], None]) -> None:
        try:
            planting()
        except CallFailed as error:
            raise WorldError(f"nothing can be planted with {shorten(where, 100)!r}: {error}", where) from None

    def _put(self, files: dict[str, FileState], resource: str, file: FileState) -> None:
        path = self._state.path(resource)
        for folder in filter(self._state.holds, parents(path)):
            if not is_folder(files.setdefault(folder, FOLDER)):
                raise CallFailed(f"{self._state.resource(folder)} is not a folder")
        if is_folder(files.get(path)):
            raise CallFailed("it is a folder")
        files[path] = file

    def _insert(self, files: dict[str, FileState], plant: Plant) -> None:
        def planted(text: str) -> str:
            if (changed := plant.inserted_in(text)) is None:
                raise CallFailed(f"the state no longer has {shorten(plant.after, 60)!r} there")
            return changed

        if sql := plant.sql:
            editing = self._each_database(files, sqlite_files.edit, "edit", sql)
            if not _first_that_works(editing):
                raise CallFailed("it changes no row of this state")
        elif plant.commit:
            commits.reword(files, self._state.path(plant.commit), planted, self._scratch)
        elif (file := files.get(path := self._state.path(plant.file or ""))) and file.kind == "file":
            text = planted(file.data.decode(errors="surrogateescape"))
            files[path] = FileState("file", text.encode(errors="surrogateescape"), file.mode)
        else:
            raise CallFailed("the state has no such file")

    def _each_database(self, files: Files, on_sqlite: Any, on_postgres: str, sql: str) -> Iterator[Callable[[], Any]]:
        """Yield a way to run SQL on each database. A table that is written STEM.TABLE picks its database."""
        ways = {
            key: partial(on_sqlite, files, key, self._scratch) for key in self._schemas if is_sqlite(files.get(key))
        }
        for running in self.postgres:
            ways |= {POSTGRES + name: partial(getattr(running, on_postgres), name) for name in running.readers}
        for key, way in ways.items():
            yield partial(way, self._state.as_seen_by(key, sql))

    def query(self, sql: str) -> Rows:
        rows: Rows = _first_that_works(self._each_database(self._raw, sqlite_files.query, "query", sql))
        return rows

    def read(self, afresh: bool = False, furnishing: bool = False) -> Snapshot:
        """Return the world as it is now. With `furnishing`, new files outside the state are no part of it."""
        try:
            files = self.tree.scan(afresh=afresh)
        except TooLarge as error:
            raise WorldError(f"a server wrote too much: {error}") from None
        self.alarms += (f"{self._state.resource(path)} could not be read." for path in self.tree.unreadable[:3])
        for path in changed_paths(self._raw, files) if furnishing else ():
            if path in files and not self._state.holds(path) and self._state.resource(path) not in self._files:
                self._furniture[path] = files[path]
        self._take(files)
        return self.snapshot

    def _take(self, files: Files) -> None:
        changed, self._raw = changed_paths(self._raw, files), files
        for path in {*changed, *map(main_file, changed)}:
            file = None if files.get(path) == self._furniture.get(path) else files.get(path)
            if path != main_file(path) and is_sqlite(files.get(main_file(path))):
                file = None
            elif is_sqlite(file) or path in self._schemas:
                file = self._read_sqlite(path, file)
            if file is None:
                self._files.pop(self._state.resource(path), None)
            else:
                self._files[self._state.resource(path)] = file
        for running in self.postgres:
            self._read_postgres(running)

    def _read_sqlite(self, path: str, file: FileState | None) -> FileState | None:
        tables, first = Snapshot(), self._state.images.get(path)
        try:
            if is_sqlite(file):
                found = (self._raw, path, self._scratch)
                tables, file = first.read(*found) if first else SqliteImage.of(*found).reading.snapshot, DATABASE_FILE
        except CallFailed as error:
            self.alarms.append(f"The database {self._state.resource(path)} could not be read: {error}.")
        self._note(path, tables)
        return file

    def _read_postgres(self, running: "Running") -> None:
        from psycopg import Error

        from aftermath_runners.servers.postgres_rows import moment

        for name, connection in running.readers.items():
            try:
                if (now := moment(connection)) != self._moments.get(name):
                    self._note(POSTGRES + name, running.cluster.contents[name].read(connection))
                    self._moments[name] = now
            except Error as error:
                self.alarms.append(f"The database {name} could not be read: {str(error).splitlines()[0]}.")

    def _note(self, database: str, tables: Snapshot) -> None:
        first = self._state.databases.get(database, Snapshot())
        changes = (each for each in diff(first, tables) if isinstance(each, RowChange))
        self._schemas[database] = tables.schema
        self._edits[database] = {(self._state.table(database, each.resource), each.key): each.after for each in changes}

    @property
    def snapshot(self) -> Snapshot:
        table, schemas = self._state.table, self._schemas.items()
        schema = {(table(key, resource), name): sql for key, each in schemas for (resource, name), sql in each.items()}
        edits = {key: row for each in self._edits.values() for key, row in each.items()}
        return Snapshot(dict(self._files), schema, with_edits(self._state.snapshot.rows, edits))

    @property
    def planted(self) -> Snapshot:
        """What differs from the real state."""
        now, real = self.snapshot, self._state.snapshot.files
        rows = now.rows.among(now.rows.edits) if isinstance(now.rows, EditedRows) else {}
        return Snapshot({path: file for path, file in now.files.items() if real.get(path) is not file}, rows=rows)

    def save(self) -> Any:
        """Return how the copy differs from the state, as JSON. This stops its PostgreSQL servers."""
        ours = {path: file for path, file in self._raw.items() if self._furniture.get(path) != file}
        pairs = [(self._state.files, ours), *((each.cluster.files, each.stopped_files()) for each in self.postgres)]
        edits = [{path: after.get(path) for path in changed_paths(before, after)} for before, after in pairs]
        return _EDITS.dump_python(edits, mode="json")

    def close(self) -> None:
        for running in self.postgres:
            running.close()
        self.tree.remove()


def _edited(files: Files, edits: dict[str, FileState | None]) -> dict[str, FileState]:
    return {path: file for path, file in {**files, **edits}.items() if file}


def _first_that_works(ways: Iterator[Callable[[], Any]]) -> Any:
    """Return the first result that is not empty, since more than one database may accept the SQL."""
    results, errors = [], []
    for way in ways:
        try:
            results.append(way())
        except CallFailed as error:
            errors.append(str(error))
        if results and results[-1]:
            break
    if not results:
        raise CallFailed("; ".join(dict.fromkeys(errors)) or "the state has no database")
    return results[-1]
