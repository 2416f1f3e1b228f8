"""Watch with inotify what a command opens or writes. A watch is on the inode, so links and renames hide nothing."""

import ctypes
import os
import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from aftermath_runners.jail import writes
from aftermath_runners.jail.interface import JailFailed, Touches
from aftermath_suites.format.resources import parents

_ACCESS, _MODIFY, _ATTRIBUTES, _CLOSED_UNWRITTEN, _OPEN, _MOVED = 0x1, 0x2, 0x4, 0x10, 0x20, 0x800
_WATCHED = _ACCESS | _MODIFY | _ATTRIBUTES | _CLOSED_UNWRITTEN | _OPEN | _MOVED
_OVERFLOW, _IS_FOLDER, _DONT_FOLLOW = 0x4000, 0x40000000, 0x02000000
_MOST_NEW_NAMES = 100_000
_EVENT = struct.Struct("iIII")
_libc = ctypes.CDLL(None, use_errno=True)


def _checked(result: int) -> int:
    if result < 0:
        raise JailFailed(f"inotify failed: {os.strerror(ctypes.get_errno())}")
    return result


class Reads:
    """A watcher of files.

    With `through_qemu` it allows for QEMU's file server, which also opens to read each file that it opens to write,
    and truncates a file apart from writing to it. A guest's reads through a memory map are plain reads on the host.
    """

    def __init__(self, through_qemu: bool = False) -> None:
        self._reading = _ACCESS if through_qemu else _ACCESS | _CLOSED_UNWRITTEN
        self.descriptor = _checked(_libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
        self._paths: dict[int, str] = {}
        self._seen: dict[str, int] = defaultdict(int)
        self._of_folders = _ACCESS | _MOVED
        self._writes: dict[str, writes.Writes] = defaultdict(partial(writes.Writes, 2 if through_qemu else 1))
        self.overflowed = False

    def watch(self, root: str, paths: Iterable[str]) -> None:
        for path in ("", *paths):
            events = (_WATCHED if path else 0) | writes.EVENTS | _DONT_FOLLOW
            added = _libc.inotify_add_watch(self.descriptor, os.fsencode(root + path), events)
            self._paths[_checked(added)] = path

    def drain(self) -> None:
        with suppress(BlockingIOError):
            # Read enough to empty a full queue and no more: all earlier events are seen, and we cannot be kept busy.
            for _ in range(8):
                self._note(os.read(self.descriptor, 1 << 20))

    def _note(self, events: bytes) -> None:
        at = 0
        while at < len(events):
            watch, mask, _, named = _EVENT.unpack_from(events, at)
            at += _EVENT.size + named
            if mask & writes.EVENTS and watch in self._paths:
                self._note_write(self._paths[watch], os.fsdecode(events[at - named : at].rstrip(b"\0")), mask)
            if mask & _OVERFLOW:
                self.overflowed = True
                # The lost events could have been any, so count every path as read.
                self._seen.update(dict.fromkeys(filter(None, self._paths.values()), _ACCESS))
            elif not named and self._paths.get(watch) and mask & _WATCHED:
                # A folder is opened on the way to anywhere; only listing it reads it.
                self._seen[self._paths[watch]] |= mask & (self._of_folders if mask & _IS_FOLDER else _WATCHED)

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
        self._of_folders = _MOVED
        try:
            yield
        finally:
            self.drain()
            self._of_folders = _ACCESS | _MOVED

    def touches(self) -> Touches:
        self.drain()
        moved = {path for path, mask in self._seen.items() if mask & _MOVED}
        carried = [path for path in self._paths.values() if moved and path and not moved.isdisjoint(parents(path))]
        handled = {path: how for path, each in self._writes.items() if path and (how := each.handling)}
        return Touches(
            frozenset([*(path for path, mask in self._seen.items() if mask), *carried]),
            frozenset(path for path, mask in self._seen.items() if mask & (_OPEN | _ACCESS)),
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
            _libc.inotify_rm_watch(self.descriptor, watch)
        self.drain()
        self._paths.clear()
        self._seen.clear()
        self._writes.clear()
        self.overflowed = False

    def close(self) -> None:
        os.close(self.descriptor)
