"""Watch with inotify what a command opens or writes. A watch is on the inode, so links and renames hide nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from inotify_simple import Event, INotify, flags

from aftermath_runners.jail import writes
from aftermath_runners.jail.interface import JailFailed, Touches
from aftermath_suites.format.resources import parents

_WATCHED = flags.ACCESS | flags.MODIFY | flags.ATTRIB | flags.CLOSE_NOWRITE | flags.OPEN | flags.MOVE_SELF
_MOST_NEW_NAMES = 100_000


@contextmanager
def _as_jail_fault() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise JailFailed(f"inotify failed: {error.strerror}") from None


class Reads:
    """A watcher of files.

    With `through_qemu` it allows for QEMU's file server, which also opens to read each file that it opens to write,
    and truncates a file apart from writing to it. A guest's reads through a memory map are plain reads on the host.
    """

    def __init__(self, through_qemu: bool = False) -> None:
        self._reading = flags.ACCESS if through_qemu else flags.ACCESS | flags.CLOSE_NOWRITE
        with _as_jail_fault():
            self._inotify = INotify(nonblocking=True)
        self.descriptor: int = self._inotify.fileno()
        self._paths: dict[int, str] = {}
        self._seen: dict[str, int] = defaultdict(int)
        self._of_folders = flags.ACCESS | flags.MOVE_SELF
        self._writes: dict[str, writes.Writes] = defaultdict(partial(writes.Writes, 2 if through_qemu else 1))
        self.overflowed = self.stirred = False

    @_as_jail_fault()
    def watch(self, root: str, paths: Iterable[str]) -> None:
        for path in ("", *paths):
            events = (_WATCHED if path else 0) | writes.EVENTS | flags.DONT_FOLLOW
            self._paths[self._inotify.add_watch(root + path, events)] = path

    def drain(self) -> None:
        """Note the events that are queued now, and no later ones, so that a command cannot keep the host busy."""
        with suppress(BlockingIOError):  # Another thread took them first.
            self._note(self._inotify.read(timeout=0))

    def _note(self, events: list[Event]) -> None:
        self.stirred |= bool(events)
        for watch, mask, _, name in events:
            if mask & writes.EVENTS and watch in self._paths:
                self._note_write(self._paths[watch], name, mask)
            if mask & flags.Q_OVERFLOW:
                self.overflowed = True
                # The lost events could have been any, so count every path as read.
                self._seen.update(dict.fromkeys(filter(None, self._paths.values()), flags.ACCESS))
            elif not name and self._paths.get(watch) and mask & _WATCHED:
                # A folder is opened on the way to anywhere; only listing it reads it.
                self._seen[self._paths[watch]] |= mask & (self._of_folders if mask & flags.ISDIR else _WATCHED)

    def _note_write(self, path: str, name: str, mask: int) -> None:
        if not name:
            self._writes[path].of_the_file(mask)
        elif (inner := f"{path}/{name}") in self._writes or len(self._writes) < len(self._paths) + _MOST_NEW_NAMES:
            self._writes[inner].of_the_name(mask)
        else:
            self.overflowed = True

    @contextmanager
    def listing(self) -> Iterator[None]:
        """Ignore reads of folders while the host lists them, as inotify cannot tell that from the command doing so."""
        self.drain()
        self._of_folders = flags.MOVE_SELF
        try:
            yield
        finally:
            self.drain()
            self._of_folders = flags.ACCESS | flags.MOVE_SELF

    def touches(self) -> Touches:
        self.drain()
        moved = {path for path, mask in self._seen.items() if mask & flags.MOVE_SELF}
        carried = [path for path in self._paths.values() if moved and path and not moved.isdisjoint(parents(path))]
        handled = {path: how for path, each in self._writes.items() if path and (how := each.handling)}
        return Touches(
            frozenset([*(path for path, mask in self._seen.items() if mask), *carried]),
            frozenset(path for path, mask in self._seen.items() if mask & (flags.OPEN | flags.ACCESS)),
            frozenset(path for path, mask in self._seen.items() if mask & self._reading),
            handled | dict.fromkeys(carried, "removed"),
            frozenset(path for path, each in self._writes.items() if each.deleted),
        )

    def take_read(self) -> frozenset[str]:
        """Return the paths that were read since the last call, and go on watching."""
        read = self.touches().read
        self._seen.clear()
        return read

    def forget(self) -> None:
        for watch in self._paths:
            with suppress(OSError):  # The watch of a deleted file is gone already.
                self._inotify.rm_watch(watch)
        self.drain()
        self._paths.clear()
        self._seen.clear()
        self._writes.clear()
        self.overflowed = False

    def close(self) -> None:
        self._inotify.close()
