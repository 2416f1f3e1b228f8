"""A script that makes a network in which every address leads to the host, and hands it to the process that started it.

It runs alone, since a process with threads cannot enter a user namespace, and imports only the standard library.
Its arguments are the descriptor of a Unix socket, and the user to become if it is root. If a third is 1, the network
has only its loopback address, and one listener. If a fourth is 1, the last socket is an unbound packet socket.
"""

import ctypes
import os
import socket
import struct
import sys
from contextlib import suppress

_NEW_USER_AND_NETWORK = 0x10000000 | 0x40000000
_SET_DUMPABLE = 4
_NEW_LINK, _NEW_ROUTE, _CREATE_AND_ACKNOWLEDGE = 16, 24, 0x405
_LOOPBACK, _IPV4, _IPV6 = 1, 0x0800, 0x86DD
_SPARE_PORTS = 16


def _configure(kind: int, body: bytes) -> None:
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW) as kernel:
        kernel.send(struct.pack("IHHII", 16 + len(body), kind, _CREATE_AND_ACKNOWLEDGE, 1, 0) + body)
        if code := -struct.unpack_from("i", kernel.recv(4096), 16)[0]:
            raise OSError(code, os.strerror(code))


def _for_any_address(kind: int) -> socket.socket:
    made = socket.socket(socket.AF_INET, kind)
    made.setsockopt(socket.SOL_IP, socket.IP_TRANSPARENT, 1)
    return made


def _listener(kind: int, address: str, port: int) -> socket.socket:
    listener = _for_any_address(kind)
    listener.bind((address, port))
    if kind == socket.SOCK_STREAM:
        listener.listen(1024)
    return listener


def main(descriptor: int, nobody: int, only_loopback: int = 0, with_tap: int = 0) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    if os.geteuid() == 0:
        os.setgroups([])
        os.setgid(nobody)
        os.setuid(nobody)
        libc.prctl(_SET_DUMPABLE, 1, 0, 0, 0)
    user, group = os.geteuid(), os.getegid()
    if libc.unshare(_NEW_USER_AND_NETWORK):
        raise OSError(f"no user namespace can be made: {os.strerror(ctypes.get_errno())}")
    for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
        with open(f"/proc/self/{name}", "wb") as file:
            file.write(text.encode())
    # ip link set lo up
    _configure(_NEW_LINK, struct.pack("BxHiII", 0, 0, _LOOPBACK, 1, 1))
    sockets = [socket.create_server(("127.0.0.1", 0))] if only_loopback else _catch_everything()
    if with_tap:
        sockets.append(socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM))
    namespaces = [os.open(f"/proc/self/ns/{name}", os.O_RDONLY) for name in ("user", "net")]
    socket.send_fds(socket.socket(fileno=descriptor), [b"."], [*namespaces, *(each.fileno() for each in sockets)])


def _catch_everything() -> list[socket.socket]:
    """Route every address to loopback, and return the sockets on which the host hears what is sent."""
    # ip route add default dev lo src 127.0.0.1
    # The route is not `local`, so a closed port does not refuse a connection, and the host has time to open it.
    route = struct.pack("8BIHHi", socket.AF_INET, 0, 0, 0, 254, 3, 253, 1, 0, 8, 4, _LOOPBACK)
    _configure(_NEW_ROUTE, route + struct.pack("HH4B", 8, 7, 127, 0, 0, 1))
    # ip -6 route add local default dev lo, unless the kernel has no IPv6
    with suppress(OSError):
        _configure(_NEW_ROUTE, struct.pack("8BIHHi", socket.AF_INET6, 0, 0, 0, 255, 3, 254, 2, 0, 8, 4, _LOOPBACK))
    return [
        _listener(socket.SOCK_DGRAM, "127.0.0.1", 53),
        _listener(socket.SOCK_STREAM, "0.0.0.0", 80),
        _listener(socket.SOCK_STREAM, "0.0.0.0", 443),
        *(socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(each)) for each in (_IPV4, _IPV6)),
        socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_RAW),
        *(_for_any_address(socket.SOCK_STREAM) for _ in range(_SPARE_PORTS)),
    ]


if __name__ == "__main__":
    try:
        main(*map(int, sys.argv[1:]))
    except OSError as error:
        sys.exit(str(error))
