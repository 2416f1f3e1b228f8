"""Read a tree of files into memory, and write one out. No link is followed, even if a server swaps one in meanwhile."""

import os
import shutil
import stat
import time
from collections.abc import Iterable, Mapping

from aftermath_judges.evidence import FileState
from aftermath_runners.world.folder import CAREFULLY, folder_state, signature_of
from aftermath_suites.format.resources import parents
from aftermath_suites.limits import MB

MOST_BYTES = 1024 * MB
MOST_FILES = 200_000
_DEEPEST = 200
# A file that changed within one tick of the file system's clock could change again, and look the same.
_TICK_NS = 20_000_000

Files = Mapping[str, FileState]


class TooLarge(Exception):
    def __init__(self) -> None:
        super().__init__(f"a state is limited to {MOST_BYTES // MB:,} MB, {MOST_FILES:,} files and {_DEEPEST} levels")


class Tree:
    """The files under `root`, by their paths below it. A file is read again only if the file system says it changed.

    `unreadable` holds the paths that the last scan could not read, and `times` when each file was modified.
    """

    def __init__(self, root: str) -> None:
        self.root, self.unreadable = root, list[str]()
        self._known: dict[str, tuple[tuple[int, ...], FileState]] = {}
        self._files: dict[str, FileState] = {}
        self._scanned_at = 0

    @property
    def times(self) -> dict[str, int]:
        return {path: signature[1] for path, (signature, _) in self._known.items()}

    def scan(self, tops: Iterable[str] = ("",), afresh: bool = False) -> dict[str, FileState]:
        """Return all at and under these paths. Only `afresh` is sure to show a write through a memory map."""
        self._earlier, self._files, self.unreadable = self._files, {}, []
        self._trusted_before = 0 if afresh else self._scanned_at - _TICK_NS
        self._scanned_at, self._size = time.time_ns(), 0
        for top in tops:
            self._visit(None, self.root + top, top)
        self._files.pop("", None)
        return self._files

    def _visit(self, folder: int | None, name: str, path: str) -> None:
        try:
            found = os.lstat(name, dir_fd=folder)
            if stat.S_ISDIR(found.st_mode):
                self._files[path] = folder_state(found.st_mode)
                return self._enter(folder, name, path)
            self._size += found.st_size
            if self._size > MOST_BYTES or len(self._files) > MOST_FILES:
                raise TooLarge
            signature, known = signature_of(found), self._known.get(path)
            if not (known and known[0] == signature and signature[0] < self._trusted_before):
                state = _read(folder, name, found)
                # Equal states stay one object, which takes no memory and compares at once.
                known = self._known[path] = signature, known[1] if known and known[1] == state else state
            self._files[path] = known[1]
        except FileNotFoundError:
            pass
        except OSError:
            self.unreadable.append(path)
            if path in self._earlier:
                self._files[path] = self._earlier[path]
        return None

    def _enter(self, folder: int | None, name: str, path: str) -> None:
        if path.count("/") > _DEEPEST or len(self._files) > MOST_FILES:
            raise TooLarge
        descriptor = os.open(name, os.O_RDONLY | os.O_DIRECTORY | CAREFULLY, dir_fd=folder)
        try:
            for inner in os.listdir(descriptor):
                self._visit(descriptor, inner, f"{path}/{inner}")
        finally:
            os.close(descriptor)

    def lay(self, files: Files, owner: tuple[int, int] | None, times: Mapping[str, int] | None = None) -> None:
        """Write files, with the folders above them, into a root that holds none of them and that nothing runs in."""
        folders = {path for path, state in files.items() if state.kind == "folder"}
        above = {os.path.dirname(path) for path in files} - {"/"}
        folders |= above | {folder for path in above for folder in parents(path)}
        for path in sorted(folders):
            os.mkdir(self.root + path)
        for path, state in files.items():
            if state.kind == "file":
                self._write(path, state, owner, (times or {}).get(path))
            elif state.kind == "link":
                os.symlink(state.data, self.root + path)
            elif state.kind == "special":
                os.mkfifo(self.root + path)
        for path in sorted((*folders, ""), reverse=True):
            os.chmod(self.root + path, int(files[path].mode or "755", 8) if path in files else 0o755)
            if owner:
                os.chown(self.root + path, *owner)
        self._scanned_at = time.time_ns()

    def _write(self, path: str, state: FileState, owner: tuple[int, int] | None, modified: int | None) -> None:
        with open(self.root + path, "xb") as file:
            file.write(state.data)
            file.flush()
            if owner:
                os.fchown(file.fileno(), *owner)
            os.fchmod(file.fileno(), int(state.mode, 8) & 0o777)
            if modified is not None:
                os.utime(file.fileno(), ns=(modified, modified))
            self._known[path] = signature_of(os.fstat(file.fileno())), state

    def remove(self) -> None:
        """Delete the root, once nothing runs in it."""
        try:
            shutil.rmtree(self.root)
        except PermissionError:
            os.chmod(self.root, 0o700)
            for folder, inner, _ in os.walk(self.root):
                for path in (each for name in inner if not os.path.islink(each := f"{folder}/{name}")):
                    os.chmod(path, 0o700)
            shutil.rmtree(self.root)
        except RecursionError:
            pass  # It goes with the scratch folder.


def _read(folder: int | None, name: str, found: os.stat_result) -> FileState:
    if stat.S_ISLNK(found.st_mode):
        return FileState("link", os.fsencode(os.readlink(name, dir_fd=folder)))
    if not stat.S_ISREG(found.st_mode):
        return FileState("special")
    with open(os.open(name, os.O_RDONLY | CAREFULLY, dir_fd=folder), "rb") as file:
        return FileState("file", file.read(found.st_size) or b"", f"{found.st_mode & 0o777:o}")


def changed_paths(before: Files, after: Files) -> list[str]:
    differing = [path for path, state in after.items() if (old := before.get(path)) is not state and old != state]
    return [*differing, *(before.keys() - after.keys())]
