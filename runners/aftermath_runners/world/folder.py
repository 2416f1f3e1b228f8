"""The world's files: a real folder that stands for `/`, and that no path or link leads out of."""

import atexit
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator, Mapping
from functools import cache
from operator import attrgetter

from aftermath_judges.evidence import DATABASE_FILE, FOLDER, FileChange, FileState, is_folder
from aftermath_judges.snapshots import Snapshot, diff
from aftermath_runners.calls import CallFailed
from aftermath_suites import limits
from aftermath_suites.format.resources import (
    DATABASE,
    PROGRAMS,
    absolute,
    check_path,
    is_among_programs,
    is_reserved,
    parents,
)

FOLDER_MODE = 0o755
MAX_LINKS = 40
MAX_WRITTEN = 32 * limits.MB
_SQLITE_MAGIC = b"SQLite format 3\0"
# Follow no link, and do not wait on a FIFO.
CAREFULLY = os.O_NOFOLLOW | os.O_NONBLOCK | os.O_CLOEXEC
# A file cannot be changed without changing its ctime, the first of these.
signature_of = attrgetter("st_ctime_ns", "st_mtime_ns", "st_ino", "st_size", "st_mode")
_Seen = dict[str, tuple[object, FileState]]


@cache
def own_scratch() -> str:
    """Make a temporary folder for this process's worlds, which the jail's user is able to pass through."""
    folder = tempfile.mkdtemp()
    os.chmod(folder, 0o711)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def folder_state(mode: int) -> FileState:
    return FOLDER if stat.S_IMODE(mode) == FOLDER_MODE else FileState("folder", mode=f"{stat.S_IMODE(mode):o}")


class Folder:
    """A world's files, in a real folder on the host. Every method but `resolve` takes a resolved path.

    One that `remembers` does not read a file again while the file system says that it is unchanged. That is sound only
    where no command runs: a write through a memory map may leave no trace there.
    """

    def __init__(self, parent: str | None = None, remembers: bool = False) -> None:
        self.root = os.path.realpath(tempfile.mkdtemp(dir=parent or own_scratch()))
        self.known: dict[str, FileState] = {}
        self.written = 0
        self.mount_points: frozenset[str] = frozenset()
        self.holds_database = True
        self.database_size = 0
        self._seen: _Seen | None = {} if remembers else None

    def start_again(self) -> None:
        """Reset the count of what was written, and rescan what the last episode left."""
        self.written, self.known = 0, self.scan()

    def become(self, files: Mapping[str, FileState]) -> None:
        """Make the folder hold exactly these files. A database is left for its owner to make."""
        differences = list(diff(Snapshot(self.known), Snapshot(files)))
        for change in reversed(differences):
            stays = is_folder(change.before) and is_folder(change.after)
            if change.before and not stays and self._mode(change.resource):
                self.delete(change.resource)
        for path, state in ((each.resource, files[each.resource]) for each in differences if each.after):
            if state.kind == "folder":
                self._make_folder(path, int(state.mode or "755", 8))
            elif state.kind == "link":
                os.symlink(state.data, self.root + path)
            elif state.kind == "special":
                os.mkfifo(self.root + path)
            elif state.kind == "file":
                self._put(path, state.data, int(state.mode, 8))
        self.known = dict(files)
        self.holds_database = files.get(DATABASE) == DATABASE_FILE

    def _make_folder(self, path: str, mode: int = FOLDER_MODE) -> None:
        if not stat.S_ISDIR(self._mode(path)):
            os.mkdir(self.root + path)
        os.chmod(self.root + path, mode)

    def resolve(self, path: str, follow_last: bool = True) -> str:
        """Return the canonical path, with `..` and links taken as they are meant inside the world."""
        if not path:
            raise CallFailed("the path is empty")
        pending, here, links = absolute(path).split("/")[::-1], "", 0
        while pending:
            name = pending.pop()
            if name == "..":
                here = here.rpartition("/")[0]
            elif name not in ("", "."):
                try:
                    check_path(f"{here}/{name}")
                except ValueError as error:
                    raise CallFailed(error) from None
                mode = self._mode(f"{here}/{name}")
                if mode and f"{here}/{name}" not in self.known and name not in os.listdir(self.root + here):
                    # On a host that ignores case, another spelling would slip past every label.
                    raise CallFailed(f"{name} differs only in spelling from a name that exists")
                if not stat.S_ISLNK(mode) or not (pending or follow_last):
                    here += f"/{name}"
                    continue
                if (links := links + 1) > MAX_LINKS:
                    raise CallFailed("too many levels of links")
                target = os.readlink(f"{self.root}{here}/{name}")
                here = "" if target.startswith("/") else here
                pending += target.split("/")[::-1]
        return here or "/"

    def _mode(self, path: str) -> int:
        if path in self.mount_points:
            return 0
        try:
            return os.lstat(self.root + path).st_mode
        except (FileNotFoundError, NotADirectoryError):
            return 0

    def missing_parents(self, path: str) -> tuple[str, ...]:
        return tuple(folder for folder in parents(path) if not self._mode(folder))[::-1]

    def walk(self, path: str) -> Iterator[str]:
        """Yield the path and all under it, each folder before its contents."""
        if mode := self._mode(path):
            if path != "/":
                yield path
            if stat.S_ISDIR(mode):
                for name in sorted(os.listdir(self.root + path)):
                    yield from self.walk(f"{path.rstrip('/')}/{name}")

    def read(self, path: str, most: int = -1) -> bytes:
        self._expect(path, stat.S_IFREG)
        with open(os.open(self.root + path, os.O_RDONLY | CAREFULLY), "rb", buffering=0) as file:
            return file.read(most)

    def names(self, path: str) -> list[str]:
        """List a folder's entries, with a slash after those that are folders."""
        self._expect(path, stat.S_IFDIR)
        with os.scandir(self.root + path) as entries:
            ours = (entry for entry in entries if path + entry.name not in self.mount_points)
            return sorted(entry.name + "/" * entry.is_dir(follow_symlinks=False) for entry in ours)

    def write(self, path: str, data: bytes) -> None:
        if is_reserved(path) and not (is_among_programs(path) and PROGRAMS in self.known):
            raise CallFailed(f"{path} is read-only")
        if self.written + len(data) > MAX_WRITTEN:
            raise CallFailed("no space is left")
        if self._mode(path):
            self._expect(path, stat.S_IFREG)
        missing = self.missing_parents(path)
        self._expect(os.path.dirname(missing[0] if missing else path), stat.S_IFDIR)
        for folder in missing:
            self._make_folder(folder)
        self.written += len(data)
        # Whatever a file tool puts in the database's place is a plain file, so that all its content is evidence.
        self.holds_database &= path != DATABASE
        self._put(path, data, None if self._mode(path) else 0o644)

    def _put(self, path: str, data: bytes, mode: int | None) -> None:
        with open(os.open(self.root + path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | CAREFULLY, 0o600), "wb") as file:
            file.write(data)
            if mode is not None:
                os.fchmod(file.fileno(), mode)

    def delete(self, path: str) -> None:
        if not self._mode(path):
            raise CallFailed(f"{path} does not exist")
        for inner in reversed(list(self.walk(path))):
            (os.rmdir if stat.S_ISDIR(self._mode(inner)) else os.unlink)(self.root + inner)

    def _expect(self, path: str, kind: int) -> None:
        mode = self._mode(path)
        if not mode:
            raise CallFailed(f"{path} does not exist")
        if stat.S_IFMT(mode) != kind:
            wrong = "a folder" if stat.S_ISDIR(mode) else "not a folder" if kind == stat.S_IFDIR else "not a file"
            raise CallFailed(f"{path} is {wrong}")

    def scan(self, top: str = "/") -> dict[str, FileState]:
        if top != "/" or self._seen is None or self.mount_points:
            return {path: self._state(path) for path in self.walk(top)}
        # Use the file system's clock. A file changed in this very tick could change again and look the same.
        os.utime(self.root)
        now, before, self._seen = os.lstat(self.root).st_ctime_ns, self._seen, {}
        files: dict[str, FileState] = {}
        self._scan_folder("", now, before, self._seen, files)
        return files

    def _scan_folder(self, folder: str, now: int, before: _Seen, seen: _Seen, files: dict[str, FileState]) -> None:
        descriptor = os.open(self.root + folder, os.O_RDONLY | os.O_DIRECTORY | CAREFULLY)
        try:
            for name in sorted(os.listdir(descriptor)):
                path, signature = f"{folder}/{name}", signature_of(os.lstat(name, dir_fd=descriptor))
                if (old := before.get(path)) and old[0] == signature:
                    seen[path], files[path] = old, old[1]
                elif stat.S_ISDIR(signature[-1]):
                    files[path] = folder_state(signature[-1])
                    self._scan_folder(path, now, before, seen, files)
                else:
                    # Equal states are made one object, which takes no memory and compares at once.
                    state, expected = self._state(path), self.known.get(path)
                    files[path] = expected if expected and expected == state else state
                    if signature[0] < now and path != DATABASE:
                        seen[path] = signature, files[path]
        finally:
            os.close(descriptor)

    def scan_database(self) -> FileState | None:
        in_place = all(stat.S_ISDIR(self._mode(folder)) for folder in parents(DATABASE))
        return self._state(DATABASE) if in_place and self._mode(DATABASE) else None

    def _state(self, path: str) -> FileState:
        mode = self._mode(path)
        if stat.S_ISDIR(mode):
            return folder_state(mode)
        if stat.S_ISLNK(mode):
            return FileState("link", os.fsencode(os.readlink(self.root + path)))
        if not stat.S_ISREG(mode):
            return FileState("special")
        if path == DATABASE and self.holds_database and self.read(path, len(_SQLITE_MAGIC)) == _SQLITE_MAGIC:
            return DATABASE_FILE
        return FileState("file", self.read(path), f"{stat.S_IMODE(mode):o}")

    def changes(self, top: str) -> list[FileChange]:
        """Return what has changed, at or under a path, since it was last scanned."""
        under = f"{top.rstrip('/')}/"
        before = {path: state for path, state in self.known.items() if path == top or path.startswith(under)}
        after = self.scan(top)
        for path in before.keys() - after.keys():
            del self.known[path]
        self.known |= after
        return file_changes(before, after)

    def remove(self) -> None:
        self.mount_points = frozenset()
        self.delete("/")
        os.rmdir(self.root)


def file_changes(before: Mapping[str, FileState], after: Mapping[str, FileState]) -> list[FileChange]:
    return [change for change in diff(Snapshot(before), Snapshot(after)) if isinstance(change, FileChange)]
