"""The folder, database and network of one case, kept in step with each other."""

from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace

from aftermath_judges.evidence import DATABASE_FILE, Change, FileState
from aftermath_judges.snapshots import Snapshot, diff, initial_files
from aftermath_runners.calls import CallFailed
from aftermath_runners.world.database import Database
from aftermath_runners.world.folder import Folder
from aftermath_runners.world.interface import WorldError
from aftermath_runners.world.network import Network
from aftermath_suites.cases import Case
from aftermath_suites.resources import BASE_FOLDERS, DATABASE, parents
from aftermath_suites.schema import WorldSpec


class Parts:
    def __init__(self, case: Case, scratch: str | None) -> None:
        files = initial_files(case)
        needed_as_folders = {*BASE_FOLDERS, *(folder for path in files for folder in parents(path))}
        if clash := sorted(case.world.files.keys() & needed_as_folders):
            raise WorldError(f"{clash[0]} is both a file and a folder", clash[0])
        if DATABASE in case.world.files or any(DATABASE in parents(path) for path in files):
            raise WorldError(f"{DATABASE} is built by `database`, and cannot be among the files", DATABASE)
        self.case, self._scratch = case, scratch
        self.network = Network(case.world.http)
        self.folder = Folder(scratch)
        self.database: Database | None = None
        self._lost: Database | None = None
        try:
            self.folder.become(files)
            if case.has_database:
                self.database = Database(self.folder.root + DATABASE, case.world.database)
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
        """What a file tool changed at or under a path, with every row if it took the database away."""
        changes: list[Change] = [*self.folder.changes(top)]
        if self.database and self.folder.known.get(DATABASE) != DATABASE_FILE:
            changes += diff(self.database.known, Snapshot())
            self.close_database()
        return changes

    def reopen_database(self) -> list[Change]:
        """The changes to rows after a command has had the file. What is no sound database counts as a plain file."""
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
        """Where there is none."""
        with open(self.folder.root + DATABASE, "xb") as file:
            file.write(data)
        self.reopen_database()
        self.folder.known[DATABASE] = DATABASE_FILE

    def copy(self) -> "Parts":
        """For a command alone: its database is only a file."""
        copy = Parts(
            replace(self.case, world=WorldSpec.model_construct(http=self.case.world.http), tools=(), declared={}),
            self._scratch,
        )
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
        self.folder.remove()
