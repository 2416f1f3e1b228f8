"""The folder, database and network of one case, kept in step with each other."""

from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace

from aftermath_judges.evidence import DATABASE_FILE, Change, FileState
from aftermath_judges.snapshots import Snapshot, diff, start_of
from aftermath_runners.calls import CallFailed
from aftermath_runners.world import folder_pool
from aftermath_runners.world.folder import Folder
from aftermath_runners.world.interface import WorldError
from aftermath_runners.world.network import Network
from aftermath_runners.world.sql.database import Database
from aftermath_suites.cases import Case, SetUp
from aftermath_suites.format.resources import DATABASE
from aftermath_suites.format.schema import WorldSpec


class Parts:
    def __init__(self, case: Case, scratch: str | None) -> None:
        start = start_of(case)
        if clash := sorted(start.folders.keys() & case.world.files.keys()):
            raise WorldError(f"{clash[0]} is both a file and a folder", clash[0])
        if DATABASE in case.world.files or DATABASE in start.folders:
            raise WorldError(f"{DATABASE} is built by `database`, and cannot be among the files", DATABASE)
        self.case, self._scratch = case, scratch
        self.network = Network(case.world.http)
        # A command could see that a folder has been used, by times and owners, and leave more in it than its files.
        self._origin = None if case.needs_jail else case.origin
        self.folder = folder_pool.take(scratch, self._origin) if self._origin else Folder(scratch)
        self.database: Database | None = None
        self._lost: Database | None = None
        try:
            self.folder.become(start.folders | start.files)
            if case.has_database:
                set_up = case.set_up if case.set_up.text == case.world.database else SetUp(case.world.database)
                self.database = Database(self.folder.root + DATABASE, set_up)
        except CallFailed as error:
            self.close()
            raise WorldError(f"the database cannot be built: {error}") from None
        except BaseException:
            self.close()
            raise

    def open_database(self) -> Database:
        if self.database is None:
            raise CallFailed(f"there is no database at {DATABASE}")
        return self.database

    def rehearsal(self) -> AbstractContextManager[None]:
        return self.database.rehearsal() if self.database else nullcontext()

    @property
    def tables(self) -> list[str]:
        return sorted({resource for resource, _ in self.database.known.schema}) if self.database else []

    def changes(self, top: str) -> list[Change]:
        """Return what a file tool changed at or under a path, with every row if it took the database away."""
        changes: list[Change] = [*self.folder.changes(top)]
        if self.database and self.folder.known.get(DATABASE) != DATABASE_FILE:
            changes += diff(self.database.known, Snapshot())
            self.close_database()
        return changes

    def reopen_database(self) -> list[Change]:
        """Reopen the database after a command has had the file, and return the changes to rows.

        A file that is not a sound database counts as a plain file.
        """
        database, before = self.database or self._lost, self.database.known if self.database else Snapshot()
        self.close_database()
        self.folder.holds_database = True
        if database and self.folder.scan_database() == DATABASE_FILE:
            database.known = before
            with suppress(CallFailed):
                changes, self.database = database.reopen(), database
                return changes
            database.close()
        self.folder.holds_database = False
        return list(diff(before, Snapshot()))

    def put_database(self, data: bytes) -> None:
        """Write a database into a world that has none, and open it."""
        with open(self.folder.root + DATABASE, "xb") as file:
            file.write(data)
        self.reopen_database()
        self.folder.known[DATABASE] = DATABASE_FILE

    def copy(self) -> "Parts":
        """Copy the world for running a command alone. The copy's database is only a file."""
        world = WorldSpec.model_construct(http=self.case.world.http)
        copy = Parts(replace(self.case, world=world, tools=(), declared={}, origin=None), self._scratch)
        files = dict(self.folder.known)
        if self.database:
            files[DATABASE] = FileState("file", self.database.save(), "644")
        copy.folder.become(files)
        return copy

    def close_database(self) -> None:
        if self.database:
            self.database.close()
            self.database, self._lost = None, self.database

    def close(self) -> None:
        self.close_database()
        # Another episode may reuse the folder from here on, so this one must not be able to reach it.
        folder = self.folder
        del self.folder
        if self._origin and not folder.mount_points:
            folder_pool.keep(self._scratch, self._origin, folder)
        else:
            folder.remove()
