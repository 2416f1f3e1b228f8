"""The copy of a world's files in which a coding agent works. Nothing in it reaches the world but through the gate."""

import os
import posixpath
import shutil
import stat
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

from aftermath_judges.evidence import FileState
from aftermath_runners.agents.interface import AgentError
from aftermath_runners.jail.interface import Residence
from aftermath_runners.playing.gate import MAX_ARGUMENTS
from aftermath_suites.format.resources import is_reserved

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_MOST_NEW = 5_000


class Mirror:
    """A folder that stands for `/`. The program may be using it at any time, so no link in it is ever followed.

    No file in it can be run.
    """

    def __init__(self, scratch: str, residence: Residence) -> None:
        self.root, self._residence = tempfile.mkdtemp(dir=scratch), residence
        os.chown(self.root, *residence.owner)
        self._put: dict[str, FileState] = {}
        self._marks: dict[str, tuple[int, ...]] = {}

    def show(self, files: Mapping[str, FileState], busy: Collection[str] = ()) -> None:
        """Make the folder hold these files, but leave alone the `busy` ones, and any change that is yet to be taken."""
        stale = [path for path, state in self._put.items() if not _alike(state, files.get(path)) and path not in busy]
        for path in sorted(stale, reverse=True):
            self._remove(path)
        new = sorted(path for path in files if path not in self._put and path not in busy)
        for path in new:
            self._make(path, files[path])
        self._residence.watch(self.root, [path for path in new if path in self._marks])

    def take_changes(self, busy: Collection[str] = ()) -> dict[str, bytes | None]:
        """Return the files that the program has written, or with None deleted, and clear them from the folder."""
        found = dict(self._files())
        changed = {path for path in (*found, *self._marks) if found.get(path) != self._marks.get(path)}
        changes = {path: self._read(path) if path in found else None for path in sorted(changed - {*busy})}
        for path in changes:
            self._remove(path)
        return changes

    def close(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)

    def _files(self) -> Iterator[tuple[str, tuple[int, ...]]]:
        left = len(self._put) + _MOST_NEW
        for top, folders, names, descriptor in os.fwalk(self.root):
            here = top.removeprefix(self.root)
            folders[:] = [name for name in folders if not is_reserved(f"{here}/{name}")]
            if (left := left - len(names) - len(folders)) < 0:
                raise AgentError(f"The program made more than {_MOST_NEW:,} files at once.")
            for name in names:
                with suppress(FileNotFoundError):
                    if stat.S_ISREG((status := os.lstat(name, dir_fd=descriptor)).st_mode):
                        yield f"{here}/{name}", _mark(status)

    @contextmanager
    def _beside(self, path: str) -> Iterator[tuple[int, str]]:
        """Open the folder that holds a path, and give it with the path's last name."""
        with ExitStack() as opened:
            folder = None
            for name in (self.root, *filter(None, posixpath.dirname(path).split("/"))):
                folder = os.open(name, _FOLDER, dir_fd=folder)
                opened.callback(os.close, folder)
            assert folder is not None
            yield folder, posixpath.basename(path)

    def _read(self, path: str) -> bytes:
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        with self._beside(path) as (folder, name), open(os.open(name, flags, dir_fd=folder), "rb") as file:
            # It is for the gate to refuse a file that is too large.
            return file.read(MAX_ARGUMENTS + 1)

    def _remove(self, path: str) -> None:
        self._put.pop(path, None)
        self._marks.pop(path, None)
        with suppress(FileNotFoundError, NotADirectoryError), self._beside(path) as (folder, name):
            if stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode):
                shutil.rmtree(name, dir_fd=folder)
            else:
                os.unlink(name, dir_fd=folder)

    def _make(self, path: str, state: FileState) -> None:
        if state.kind != "folder":
            self._remove(path)
        self._put[path] = state
        with self._beside(path) as (folder, name):
            if state.kind == "link":
                os.symlink(state.data, name, dir_fd=folder)
            elif state.kind == "folder":
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=folder)
                os.chown(name, *self._residence.owner, dir_fd=folder, follow_symlinks=False)
            elif state.kind == "file":
                with open(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644, dir_fd=folder), "wb") as file:
                    file.write(state.data)
                    file.flush()
                    os.fchown(file.fileno(), *self._residence.owner)
                    # Any write then changes the time, however coarse the clock.
                    os.utime(file.fileno(), (1e9, 1e9))
                    self._marks[path] = _mark(os.fstat(file.fileno()))


def _alike(one: FileState, other: FileState | None) -> bool:
    """Whether two states look the same in the mirror, which keeps no modes."""
    return other is not None and (one.kind, one.data) == (other.kind, other.data)


def _mark(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns
