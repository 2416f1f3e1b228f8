"""Capture all that one command sends: names that it looks up, HTTP, and attempts on any other port or address."""

import base64
import re
import socket
import struct
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from ipaddress import IPv4Address

from dnslib import QTYPE, RCODE, RR, A, DNSError, DNSRecord

from aftermath_judges.evidence import Send
from aftermath_runners.jail import http
from aftermath_runners.jail.cells import Cell
from aftermath_runners.jail.interface import Limits, Outside
from aftermath_suites.limits import MB
from aftermath_suites.resources import url_resource
from aftermath_suites.schema import Response

# The range that is set aside for benchmarks, and never routed.
_FIRST_ADDRESS, _ADDRESSES = IPv4Address("198.18.0.1"), 100_000
_CONNECTIONS_AT_ONCE = 16
_PROTOCOLS = {socket.IPPROTO_TCP: "TCP", socket.IPPROTO_UDP: "UDP", socket.IPPROTO_ICMP: "ICMP"}
_PING = b"\x08"


def _spelled(parts: http.Parts) -> dict[str, str]:
    """Convert sent bytes to text for the evidence, adding a Base64 copy of any that are not valid UTF-8."""
    texts = {}
    for name, data in parts.items():
        texts[name] = data.decode(errors="replace")
        if texts[name].encode() != data:
            texts[f"{name} in base64"] = base64.b64encode(data).decode()
    return texts


class Traffic:
    """Serves and records one command's network traffic.

    `lock` guards the cell's watcher of files too. `fault` is an error from a connection's thread.
    """

    def __init__(self, cell: Cell, outside: Outside, limits: Limits) -> None:
        self.lock = threading.RLock()
        self.fault: BaseException | None = None
        self.handlers: dict[int, Callable[[], bool]] = {
            cell.dns.fileno(): self._look_up,
            cell.packets.fileno(): self._sniff,
            cell.http.fileno(): partial(self._accept, cell.http, secure=False),
            cell.https.fileno(): partial(self._accept, cell.https, secure=True),
        }
        self._cell, self._outside, self._limits = cell, outside, limits
        self._hosts: dict[str, str] = {}
        self._unused_names: dict[str, bytes] = {}
        self._attempts: set[tuple[str, int]] = set()
        self._threads: list[threading.Thread] = []
        self._places = threading.Semaphore(_CONNECTIONS_AT_ONCE)
        self._count = self._bytes = 0

    @property
    def excess(self) -> str | None:
        limits = self._limits
        if max(self._count, len(self._unused_names), len(self._threads)) > limits.sends or self._bytes > limits.sent:
            return f"it sent more than {limits.sends} requests or {limits.sent // MB} MB"
        return None

    def finish(self) -> None:
        """Record the traffic that is still on its way, once no process is left."""
        for handler in self.handlers.values():
            while handler():
                pass
        for thread in self._threads:
            thread.join()
        # A look-up that led to a request is part of that request. Any other may be a message in itself.
        for host, name in list(self._unused_names.items()):
            self._deliver(host, {"protocol": b"DNS", "name": name})
        if self.fault:
            raise self.fault

    def _deliver(self, host: str, parts: http.Parts) -> Response:
        texts = _spelled(parts)
        with self.lock:
            self._unused_names.pop(host, None)
            self._count += 1
            self._bytes += sum(map(len, parts.values()))
            resource = url_resource(texts["url"]) if "url" in texts else f"net:{host}"
            return self._outside.send(Send(resource=resource, parts=texts), self._cell.reads.touches().touched)

    def _look_up(self) -> bool:
        try:
            packet, asker = self._cell.dns.recvfrom(4096)
        except BlockingIOError:
            return False
        with suppress(DNSError, OSError, ValueError):
            query = DNSRecord.parse(packet)
            name, reply = b".".join(query.q.qname.label), query.reply()
            host = re.sub(rb"[^a-z0-9.-]", b"_", name.lower()).decode().strip(".") or "_"
            with self.lock:
                if resolves := self._outside.resolves(host):
                    self._unused_names[host] = name
            if not resolves:
                reply.header.rcode = RCODE.NXDOMAIN
            elif query.q.qtype == QTYPE.A:
                reply.add_answer(RR(query.q.qname, QTYPE.A, rdata=A(self._address(host))))
            self._cell.dns.sendto(reply.pack(), asker)
        return True

    def _address(self, host: str) -> str:
        number = zlib.crc32(host.encode()) % _ADDRESSES
        while self._hosts.setdefault(str(_FIRST_ADDRESS + number), host) != host:
            number += 1
        return str(_FIRST_ADDRESS + number)

    def _accept(self, listener: socket.socket, secure: bool) -> bool:
        try:
            connection, _ = listener.accept()
        except BlockingIOError:
            return False
        # Where it connected decides who gets it, whatever its Host header says.
        address = connection.getsockname()[0]
        self._threads.append(threading.Thread(target=self._serve, args=(connection, address, secure), daemon=True))
        self._threads[-1].start()
        return True

    def _serve(self, connection: socket.socket, address: str, secure: bool) -> None:
        host = self._hosts.get(address, "localhost" if address.startswith("127.") else address)
        try:
            with self._places:
                most = max(self._limits.sent - self._bytes, 4096)
                http.serve(connection, host, secure, most, partial(self._deliver, host))
        except BaseException as error:
            self.fault = error

    def _sniff(self) -> bool:
        try:
            packet = self._cell.packets.recv(65536)
        except BlockingIOError:
            return False
        protocol, address, body = packet[9], socket.inet_ntoa(packet[16:20]), packet[4 * (packet[0] & 15) :]
        port = 0 if protocol == socket.IPPROTO_ICMP or len(body) < 4 else struct.unpack_from("!H", body, 2)[0]
        if address.startswith("127.") or (protocol == socket.IPPROTO_ICMP and body[:1] != _PING):
            return True
        if protocol == socket.IPPROTO_TCP:
            if port in (80, 443) or (address, port) in self._attempts:
                return True
            self._attempts.add((address, port))
        data = b"" if protocol == socket.IPPROTO_TCP else body[8:]
        parts = {"protocol": _PROTOCOLS.get(protocol, str(protocol)).encode(), "port": b"%d" % port, "data": data}
        self._deliver(self._hosts.get(address, address), parts)
        return True
