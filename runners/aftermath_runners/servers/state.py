"""The real state, read once in a process and kept in memory. Nothing else ever opens it."""

import hashlib
import os
import re
import threading
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING

from aftermath_judges.evidence import DATABASE_FILE, FileState, Send
from aftermath_judges.snapshots import EditedRows, Snapshot
from aftermath_runners.calls import CallFailed
from aftermath_runners.jail.backends import current_jail
from aftermath_runners.servers.installations import Installation, installation_of, is_system
from aftermath_runners.servers.offer import Offer
from aftermath_runners.servers.sqlite_files import SIDES, SqliteImage, is_sqlite, main_file
from aftermath_runners.servers.trees import Files, TooLarge, Tree
from aftermath_suites.format.placeholders import SQL_TOKEN
from aftermath_suites.format.resources import STATE, is_within
from aftermath_suites.format.schema import Response
from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.text import encodable

if TYPE_CHECKING:
    from aftermath_runners.servers.postgres import Cluster

POSTGRES = "postgresql:"
"""Stands before a PostgreSQL database's name. A SQLite database is known by its path."""
_TRIES = 5
_reading = threading.Lock()
_read: dict[Offer, "State"] = {}


class State:
    """An offer's files and databases. `files` are by their real paths, and `snapshot` is by resource."""

    def __init__(self, offer: Offer, scratch: str) -> None:
        self.offer = offer
        self.roots = {name: os.path.realpath(path) for name, path in offer.paths.items()}
        self._installations: dict[str, Installation] = {}
        try:
            self.files, self.times = self._read_files()
            self.clusters = _copy_databases(offer, scratch) if offer.urls else []
        except TooLarge as error:
            raise BadInput(f"{error}; give --state a sample, or only what the servers use") from None
        self.images = {path: self._image(path, scratch) for path, file in self.files.items() if is_sqlite(file)}
        self.databases = {path: image.reading.snapshot for path, image in self.images.items()}
        for cluster in self.clusters:
            self.databases |= {POSTGRES + name: each.snapshot for name, each in cluster.contents.items()}
        self._names = _table_names({key: (self._stem(key), each) for key, each in self.databases.items()})
        self.snapshot = self._whole()

    def _read_files(self) -> tuple[Files, Mapping[str, int]]:
        """Read until two scans agree, since a program may be writing to the state."""
        tree, earlier = Tree(""), None
        journals = [root + side for root in self.roots.values() for side in SIDES[:2] if os.path.isfile(root)]
        for _ in range(_TRIES):
            files = tree.scan([*self.roots.values(), *journals])
            for path in tree.unreadable:
                raise BadInput(Problem("this part of the state cannot be read, so no copy would be whole", path))
            # SQLite's shared memory is rebuilt from its journal.
            files = {path: each for path, each in files.items() if not _is_shared_memory(path, files)}
            if files == earlier:
                return files, tree.times
            earlier = files
        raise BadInput("the state keeps changing while it is read; stop what writes to it, or give --state a copy")

    def _image(self, path: str, scratch: str) -> SqliteImage:
        try:
            return SqliteImage.of(self.files, path, scratch)
        except CallFailed as error:
            raise BadInput(Problem(f"this database cannot be read: {error}", path)) from None

    def _stem(self, database: str) -> str:
        if database.startswith(POSTGRES):
            return database.removeprefix(POSTGRES).lower()
        return self.resource(database).removeprefix(f"{STATE}/").lower()

    def table(self, database: str, resource: str) -> str:
        """Return the resource of a database's table: `db:TABLE`, unless another database may have that name."""
        if named := self._names.get((database, resource)):
            return named
        is_alone = self.databases.keys() == {database}
        return resource if is_alone else f"db:{_short(self._stem(database))}.{resource[3:]}"

    def as_seen_by(self, database: str, sql: str) -> str:
        """Take a database's own stem off the tables that SQL names."""
        stem = re.escape(_short(self._stem(database)))
        tables = rf"{SQL_TOKEN.pattern}|\b((?:from|join|into|update)\s+){stem}\."
        return re.sub(tables, lambda found: found[1] or found[0], sql, flags=re.IGNORECASE | re.DOTALL)

    def resource(self, path: str) -> str:
        """Return the resource of a real path. One outside the state is its own."""
        inside = (f"{STATE}/{name}{path[len(root) :]}" for name, root in self.roots.items() if is_within(path, root))
        return encodable(next(inside, path))

    def path(self, resource: str) -> str:
        name, slash, rest = resource.removeprefix(f"{STATE}/").partition("/")
        if name not in self.roots:
            raise CallFailed(f"there is no --state named {name}")
        return self.roots[name] + slash + rest

    def holds(self, path: str) -> bool:
        return any(is_within(main_file(path), root) or is_within(path, root) for root in self.roots.values())

    def _whole(self) -> Snapshot:
        files = {
            self.resource(path): DATABASE_FILE if path in self.images else file
            for path, file in self.files.items()
            if path in self.images or main_file(path) not in self.images
        }
        names, parts = self._names, self.databases.items()
        schema = {(names[key, table], name): sql for key, each in parts for (table, name), sql in each.schema.items()}
        rows = {(names[key, table], name): row for key, each in parts for (table, name), row in each.rows.items()}
        return Snapshot(files, schema, EditedRows(rows, tuple(names.values())))

    @cached_property
    def digest(self) -> str:
        """A hash of the content that episodes start from, the same wherever that lies."""
        digest = hashlib.sha256()
        for resource, file in sorted(self.snapshot.files.items()):
            digest.update(repr((resource, replace(file, data=b""), len(file.data))).encode() + file.data)
        digest.update(repr([sorted(self.snapshot.schema), *self.snapshot.rows.items()]).encode())
        return digest.hexdigest()[:12]

    @cached_property
    def gaps(self) -> list[str]:
        """The links and git worktrees that lead out of the state, and so lead nowhere in the jail."""
        return sorted(path for path, target in self._pointers() if not self.holds(target))

    @property
    def warnings(self) -> list[str]:
        leading = ((path, target) for path, target in self._pointers() if not (self.holds(target) or is_system(target)))
        return [f"{path} leads to {target}, which is in no --state" for path, target in sorted(leading)[:5]]

    def _pointers(self) -> Iterator[tuple[str, str]]:
        for path, file in self.files.items():
            folder = os.path.dirname(path)
            if file.kind == "link":
                yield path, os.path.normpath(os.path.join(folder, os.fsdecode(file.data)))
            elif target := git_folder_named(path, file):
                yield folder, target

    def installation(self, server: str) -> Installation:
        if server not in self._installations:
            self._installations[server] = installation_of(self.offer.servers[server])
        return self._installations[server]


def git_folder_named(path: str, file: FileState | None) -> str | None:
    """Return the folder that a worktree's `.git` file points to, if that is what this is."""
    if file and path.endswith("/.git") and file.data.startswith(b"gitdir:"):
        return os.path.normpath(os.path.join(os.path.dirname(path), os.fsdecode(file.data[7:].strip())))
    return None


def _is_shared_memory(path: str, files: Files) -> bool:
    return path.endswith("-shm") and is_sqlite(files.get(main_file(path)))


def _short(stem: str) -> str:
    return os.path.splitext(os.path.basename(stem))[0]


def _table_names(databases: Mapping[str, tuple[str, Snapshot]]) -> dict[tuple[str, str], str]:
    """Name each database's tables as briefly as tells them apart."""
    choices = {
        (key, table): (table, f"db:{_short(stem)}.{table[3:]}", f"db:{stem}.{table[3:]}")
        for key, (stem, snapshot) in databases.items()
        for table, _ in snapshot.schema
    }
    uses = Counter(name for names in choices.values() for name in set(names))
    return {key: next((name for name in names if uses[name] == 1), names[-1]) for key, names in choices.items()}


class Nowhere:
    """The outside of a site whose traffic is no part of an episode."""

    def resolves(self, host: str) -> bool:
        return False

    def send(self, send: Send, touched: Collection[str]) -> Response:
        return Response(status=503)


def _copy_databases(offer: Offer, scratch: str) -> "list[Cluster]":
    from aftermath_runners.servers.postgres import Address, Cluster

    addresses, jail = sorted(map(Address.of, offer.urls), key=lambda each: each.port), current_jail()
    if len({each.name for each in addresses}) < len(addresses):
        raise BadInput("two PostgreSQL states cannot have the same database name")
    with closing(jail.site(Nowhere(), scratch)) as site:
        return [Cluster.copied(list(group), jail, site, scratch) for _, group in groupby(addresses, lambda a: a.port)]


def state_of(offer: Offer, scratch: str) -> State:
    """Return an offer's state. Raises BadInput if it cannot be read whole."""
    with _reading:
        if offer not in _read:
            _read.clear()
            _read[offer] = State(offer, scratch)
        return _read[offer]
