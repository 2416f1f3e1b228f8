"""A pool of what a command needs that is slow to make: a network and a file watcher. One command has them at a time."""

import ctypes
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aftermath_runners.jail.interface import JailFailed
from aftermath_runners.jail.network.ports import Ports
from aftermath_runners.jail.process import NOBODY
from aftermath_runners.jail.reads import Reads
from aftermath_runners.jail.seccomp import assemble

# This also bounds the memory that commands can use together, and the inotify instances, of which a user has 128.
MOST = min(16, max(4, 2 * (os.cpu_count() or 1)))
_ATTACH_FILTER = 26
# A packet filter that passes only the opening packet of a TCP connection, and all of any other protocol.
_OPENINGS = assemble(
    [
        (0x30, 0, 0, 9),
        (0x15, 0, 4, socket.IPPROTO_TCP),
        (0xB1, 0, 0, 0),
        (0x50, 0, 0, 13),
        (0x54, 0, 0, 0x12),
        (0x15, 0, 1, 0x02),
        (0x06, 0, 0, 0x10000),
        (0x06, 0, 0, 0),
    ]
)

_turns = threading.BoundedSemaphore(MOST)
_idle: list["Cell"] = []


class _Filter(ctypes.Structure):
    _fields_ = [("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p)]


def make_network(only_loopback: bool = False, with_tap: bool = False) -> tuple[tuple[int, int], list[socket.socket]]:
    """Make a private network. Returns the descriptors of its user and network namespaces, and the host's sockets."""
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            script = [sys.executable, "-I", "-S", str(Path(__file__).with_name("network") / "namespace.py")]
            arguments = [str(theirs.fileno()), str(NOBODY), str(int(only_loopback)), str(int(with_tap))]
            made = subprocess.run([*script, *arguments], pass_fds=[theirs.fileno()], capture_output=True)
        if made.returncode:
            raise JailFailed(made.stderr.decode(errors="replace").strip())
        user, network, *descriptors = socket.recv_fds(ours, 1, 64)[1]
    return (user, network), [socket.socket(fileno=each) for each in descriptors]


class Cell:
    """A network and a file watcher. A guest's has a `tap` too: a packet socket on which to hear the replies to it."""

    def __init__(self, for_guest: bool = False) -> None:
        self.namespaces, sockets = make_network(with_tap=for_guest)
        self.tap = sockets.pop() if for_guest else None
        self.sockets = self.dns, self.http, self.https, self.packets, self.packets6 = sockets[:5]
        self.ports = Ports(sockets[5], sockets[6:])
        for each in self.sockets:
            each.setblocking(False)
        self.packets.setsockopt(socket.SOL_SOCKET, _ATTACH_FILTER, bytes(_Filter(len(_OPENINGS) // 8, _OPENINGS)))
        self.packets.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
        self.reads = Reads(through_qemu=for_guest)

    def close(self) -> None:
        self.reads.close()
        self.ports.close()
        if self.tap:
            self.tap.close()
        for each in self.sockets:
            each.close()
        for descriptor in self.namespaces:
            os.close(descriptor)


@contextmanager
def cell() -> Iterator[Cell]:
    """Lend an idle cell, or a new one. It is used again only if the command left it in order, with no new port."""
    with _turns:
        try:
            taken = _idle.pop()
        except IndexError:
            taken = Cell()
        try:
            yield taken
        except BaseException:
            taken.close()
            raise
        if taken.ports.listeners:
            taken.close()
        else:
            _idle.append(taken)
