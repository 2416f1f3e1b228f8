"""Capture all that one command sends: names that it looks up, connections to any port, and other packets."""

import base64
import re
import socket
import struct
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from ipaddress import IPv4Address, IPv6Address

from dnslib import QTYPE, RCODE, RR, A, DNSError, DNSRecord

from aftermath_judges.evidence import Send
from aftermath_runners.jail.cells import Cell
from aftermath_runners.jail.interface import Limits, Outside, Unseen
from aftermath_runners.jail.network import http
from aftermath_suites.format.resources import url_resource
from aftermath_suites.format.schema import Response
from aftermath_suites.limits import MB

# The range that is set aside for benchmarks, and never routed.
_FIRST_ADDRESS, _ADDRESSES = IPv4Address("198.18.0.1"), 100_000
_CONNECTIONS_AT_ONCE = 16
_PINGS = {socket.IPPROTO_ICMP: b"\x08", socket.IPPROTO_ICMPV6: b"\x80"}
_SYN, _SYN_AND_ACK = 0x02, 0x12
# The UDP ports of TFTP and QUIC.
_SENDS_ONCE_ANSWERED = (69, 443)
_PACKET_STATISTICS = 263, 6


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
    `handlers` grows as ports are opened. `local_ports` are those of the loopback that were connected to.
    """

    def __init__(self, cell: Cell, outside: Outside, limits: Limits, slowdown: float = 1) -> None:
        self.lock = threading.RLock()
        self.fault: BaseException | None = None
        self.handlers: dict[int, Callable[[], bool]] = {
            cell.dns.fileno(): self._look_up,
            cell.packets.fileno(): partial(self._sniff, cell.packets),
            cell.packets6.fileno(): partial(self._sniff, cell.packets6),
            cell.http.fileno(): partial(self._accept, cell.http),
            cell.https.fileno(): partial(self._accept, cell.https),
        }
        self._cell, self._outside, self._limits, self._slowdown = cell, outside, limits, slowdown
        self._hosts: dict[str, str] = {}
        self._unused_names: dict[str, bytes] = {}
        self.unseen: dict[Unseen, None] = {}
        # Connections, by their address, their port and the client's port.
        self._attempts: set[tuple[str, int, int]] = set()
        self._accepted: set[tuple[str, int, int]] = set()
        self._opened: set[tuple[str, int]] = set()
        self._threads: list[threading.Thread] = []
        self._places = threading.Semaphore(_CONNECTIONS_AT_ONCE)
        self._count = self._bytes = 0
        self.local_ports: set[int] = set()

    @property
    def excess(self) -> str | None:
        limits = self._limits
        counts = self._count, len(self._unused_names), len(self._threads), len(self._attempts)
        if max(counts) > limits.sends or self._bytes > limits.sent:
            return f"it sent more than {limits.sends} requests or {limits.sent // MB} MB"
        return None

    def finish(self) -> None:
        """Record the traffic that is still on its way, once no process is left."""
        self.serve_pending()
        for thread in self._threads:
            thread.join()
        for address, port in sorted({attempt[:2] for attempt in self._attempts - self._accepted}):
            self._deliver(self._host_at(address), {"protocol": b"TCP", "port": b"%d" % port})
            self._miss(self._host_at(address), port)
        for packets in (self._cell.packets, self._cell.packets6):
            if struct.unpack("II", packets.getsockopt(*_PACKET_STATISTICS, 8))[1]:
                self.unseen[Unseen("A command sent packets faster than the jail could record them.")] = None
        self.report_lookups()
        if self.fault:
            raise self.fault

    def serve_pending(self, until_excess: bool = False) -> None:
        for handler in list(self.handlers.values()):
            while handler() and not (until_excess and self.excess):
                pass

    def report_lookups(self) -> None:
        """Record each look-up that led to no request, since it may be a message in itself."""
        for host, name in list(self._unused_names.items()):
            self._deliver(host, {"protocol": b"DNS", "name": name})

    def listen(self, address: str, port: int) -> bool:
        """Open a port, unless it is open or cannot be."""
        if (address, port) in self._opened or not (listener := self._cell.ports.open(address, port)):
            return False
        self._opened.add((address, port))
        self.handlers[listener.fileno()] = partial(self._accept, listener)
        return True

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

    def _host_at(self, address: str) -> str:
        return self._hosts.get(address, "localhost" if address.startswith("127.") else address)

    def _miss(self, host: str, port: int) -> None:
        alarm = f"A command connected to {host} on port {port}, and the jail could not see all that it had to send."
        self.unseen[Unseen(alarm, f"net:{host}")] = None

    def _accept(self, listener: socket.socket) -> bool:
        try:
            connection, client = listener.accept()
        except BlockingIOError:
            return False
        # Where it connected decides who gets it, whatever its Host header says.
        address, port = connection.getsockname()
        self._accepted.add((address, port, client[1]))
        self._threads.append(threading.Thread(target=self._serve, args=(connection, address, port), daemon=True))
        self._threads[-1].start()
        return True

    def _serve(self, connection: socket.socket, address: str, port: int) -> None:
        host = self._host_at(address)
        try:
            with self._places:
                most = max(self._limits.sent - self._bytes, 4096)
                if not http.Exchange(host, port, most, self._deliver, self._slowdown).serve(connection):
                    self._miss(host, port)
        except BaseException as error:
            self.fault = error

    def _sniff(self, packets: socket.socket) -> bool:
        try:
            packet = packets.recv(65536)
        except BlockingIOError:
            return False
        address: IPv4Address | IPv6Address
        if packets is self._cell.packets:
            protocol, address, body = packet[9], IPv4Address(packet[16:20]), packet[4 * (packet[0] & 15) :]
        else:
            protocol, address, body = packet[6], IPv6Address(packet[24:40]), packet[40:]
        is_icmp = protocol in _PINGS
        if address.is_loopback and protocol == socket.IPPROTO_TCP and body[13] & _SYN_AND_ACK == _SYN:
            self.local_ports.add(int.from_bytes(body[2:4]))
        if address.is_loopback or (is_icmp and body[:1] != _PINGS[protocol]):
            return True
        source, port = (0, 0) if is_icmp or len(body) < 4 else struct.unpack_from("!HH", body)
        if protocol != socket.IPPROTO_TCP:
            name = "ICMP" if is_icmp else "UDP" if protocol == socket.IPPROTO_UDP else str(protocol)
            parts = {"protocol": name.encode(), "port": b"%d" % port, "data": body[8:]}
            self._deliver(self._host_at(str(address)), parts)
            if port in _SENDS_ONCE_ANSWERED:
                self._miss(self._host_at(str(address)), port)
        elif body[13] & _SYN_AND_ACK == _SYN and (attempt := (str(address), port, source)) not in self._attempts:
            self._attempts.add(attempt)
            if address.version == 4 and port not in (80, 443) and self.listen(str(address), port):
                self._cell.ports.repeat(packet)
        return True
