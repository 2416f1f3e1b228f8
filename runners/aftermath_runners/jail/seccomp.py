"""The seccomp filter, which blocks system calls that hold memory or disk that no limit sees, or cross namespaces."""

import errno
import os
import socket
import struct
from collections.abc import Collection

from aftermath_runners.jail.interface import JailFailed

_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_SOCKET = (41, 198)
_REFUSED = {
    "shmget": (29, 194),
    "semget": (64, 190),
    "msgget": (68, 186),
    "mq_open": (240, 180),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "inotify_init": (253, 26),
    "inotify_init1": (294, 26),
    "fallocate": (285, 47),
    "perf_event_open": (298, 241),
    "fanotify_init": (300, 262),
    "setns": (308, 268),
    "memfd_create": (319, 279),
    "bpf": (321, 280),
    "userfaultfd": (323, 282),
    "io_uring_setup": (425, 425),
    "memfd_secret": (447, 447),
}
_NETLINK = 16
_FAMILIES = (socket.AF_UNIX, socket.AF_INET, socket.AF_INET6, _NETLINK)
_LOAD, _EQUAL, _AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000 | errno.ENOSYS
_X32 = 0x40000000

Instruction = tuple[int, int, int, int]


def assemble(program: list[Instruction]) -> bytes:
    """Pack instructions as classic BPF: an operation, how far to jump if true and if false, and an operand."""
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)


def program(allowed: Collection[str] = ()) -> bytes:
    if os.uname().machine not in _MACHINES:
        raise JailFailed(f"the jail supports {' and '.join(_MACHINES)} processors, not {os.uname().machine}")
    column, architecture = _MACHINES[os.uname().machine]
    refused = (numbers[column] for name, numbers in _REFUSED.items() if name not in allowed)

    def then(test: int, value: int, result: int) -> list[Instruction]:
        return [(test, 0, 1, value), (_RETURN, 0, 0, result)]

    return assemble(
        [
            (_LOAD, 0, 0, 4),
            (_EQUAL, 1, 0, architecture),
            (_RETURN, 0, 0, _FAIL),
            (_LOAD, 0, 0, 0),
            *then(_AT_LEAST, _X32, _FAIL),
            *(each for number in refused for each in then(_EQUAL, number, _FAIL)),
            (_EQUAL, 1, 0, _SOCKET[column]),
            (_RETURN, 0, 0, _ALLOW),
            (_LOAD, 0, 0, 16),
            *(each for family in _FAMILIES for each in then(_EQUAL, family, _ALLOW)),
            (_RETURN, 0, 0, _FAIL),
        ]
    )
