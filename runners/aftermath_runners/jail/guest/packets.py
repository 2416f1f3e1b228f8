"""Carry a guest's packets to a cell's network and back, so that the host sees them as it sees a jailed command's."""

import select
import socket
import struct
from contextlib import suppress

from aftermath_runners.jail.cells import Cell
from aftermath_runners.jail.interface import Limits, Outside
from aftermath_runners.jail.network.traffic import Traffic

MAC = "52:54:00:00:00:01"
_IPV4, _IPV6 = 0x0800, 0x86DD
_TCP, _UDP = socket.IPPROTO_TCP, socket.IPPROTO_UDP
_RESET_AND_ACK = 0x14
# The guest's address in the cell, for TCP. The cell's kernel would reset a reply to an address of loopback's.
_STAND_IN = socket.inet_aton("198.19.255.5")
_RESOLVER = socket.inet_aton("127.0.0.1"), 53
_SERVED_ON_LOOPBACK = ((_UDP, 53), (_TCP, 80), (_TCP, 443))
_CHECKSUM_AT = {_TCP: 16, _UDP: 6}


class Wire:
    """Joins QEMU's stream of Ethernet frames to a cell. The cell's own observers record what passes."""

    def __init__(self, frames: socket.socket, cell: Cell) -> None:
        assert cell.tap is not None
        self._frames, self._tap, self._ports = frames, cell.tap, cell.ports
        self._tap.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
        self._tap.bind(("lo", _IPV4))
        self._sources: dict[bytes, bytes] = {}

    def carry(self) -> None:
        """Carry packets both ways until QEMU has ended, and all that it sent is in the cell."""
        poller, received = select.poll(), b""
        for each in (self._frames, self._tap):
            poller.register(each, select.POLLIN)
        with suppress(ConnectionResetError):
            while ready := dict(poller.poll()):
                if self._tap.fileno() in ready:
                    self._from_cell(self._tap.recv(1 << 17))
                    continue
                if not (more := self._frames.recv(1 << 17)):
                    return
                received += more
                while len(received) >= (end := 4 + int.from_bytes(received[:4])):
                    self._from_guest(int.from_bytes(received[16:18]), received[18:end])
                    received = received[end:]

    def _from_guest(self, kind: int, packet: bytes) -> None:
        # The kernel's own reports to multicast routers are the only IPv6 packets that begin with options.
        if kind == _IPV6 and (packet[6], packet[24]) != (socket.IPPROTO_HOPOPTS, 0xFF):
            self._tap.sendto(packet, ("lo", _IPV6))
            if packet[6] == _TCP:
                self._to_guest(_IPV6, _refusal(packet))
        elif kind == _IPV4:
            protocol, body = packet[9], packet[4 * (packet[0] & 15) :]
            if packet[16] == 127 and (protocol, int.from_bytes(body[2:4])) not in _SERVED_ON_LOOPBACK:
                self._to_guest(_IPV4, packet)
            elif protocol == _TCP:
                self._sources[body[:2]] = packet[12:16]
                self._ports.send(_summed(packet[:12] + _STAND_IN + packet[16:]))
            else:
                self._ports.send(packet)

    def _from_cell(self, packet: bytes) -> None:
        """Pass on a packet if it is a reply. The tap also shows the guest's own."""
        protocol, body = packet[9], packet[4 * (packet[0] & 15) :]
        if protocol == _TCP:
            if packet[16:20] == _STAND_IN and (source := self._sources.get(body[2:4])):
                self._to_guest(_IPV4, _summed(packet[:16] + source + packet[20:]))
        elif protocol == socket.IPPROTO_ICMP or (packet[12:16], int.from_bytes(body[:2])) == _RESOLVER:
            self._to_guest(_IPV4, _summed(packet))

    def _to_guest(self, kind: int, packet: bytes) -> None:
        frame = bytes.fromhex(MAC.replace(":", "")) * 2 + kind.to_bytes(2) + packet
        with suppress(ConnectionError):
            self._frames.sendall(len(frame).to_bytes(4) + frame)


def _checksum(data: bytes) -> bytes:
    return (-int.from_bytes(data + bytes(len(data) % 2)) % 0xFFFF).to_bytes(2)


def _with_checksum(addresses: bytes, protocol: int, body: bytes) -> bytes:
    if (at := _CHECKSUM_AT.get(protocol)) is None:
        return body
    before, after = body[:at], body[at + 2 :]
    return before + _checksum(addresses + struct.pack("!HH", protocol, len(body)) + before + after) + after


def _refusal(opening: bytes) -> bytes:
    """Return the packet that refuses a TCP connection over IPv6, which no cell serves."""
    addresses, acknowledged = opening[24:40] + opening[8:24], (int.from_bytes(opening[44:48]) + 1) % 2**32
    reset = opening[42:44] + opening[40:42] + struct.pack("!IIBB6x", 0, acknowledged, 5 << 4, _RESET_AND_ACK)
    return struct.pack("!IHBB", 6 << 28, len(reset), _TCP, 64) + addresses + _with_checksum(addresses, _TCP, reset)


def _summed(packet: bytes) -> bytes:
    """Return an IPv4 packet with its checksums, which loopback leaves unfinished and a new address spoils."""
    start = 4 * (packet[0] & 15)
    header = packet[:10] + _checksum(packet[:10] + packet[12:start]) + packet[12:start]
    return header + _with_checksum(packet[12:20], packet[9], packet[start:])


class GuestTraffic(Traffic):
    """The traffic of a guest, whose connections stay open when it is killed, since its kernel dies with it."""

    def __init__(self, cell: Cell, outside: Outside, limits: Limits, slowdown: float) -> None:
        super().__init__(cell, outside, limits, slowdown)
        self._open: set[socket.socket] = set()
        self._is_over = False

    def finish(self) -> None:
        self._is_over = True
        self._hang_up()
        super().finish()

    def _hang_up(self) -> None:
        with self.lock:
            for connection in self._open:
                # What has arrived can still be read.
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

    def _serve(self, connection: socket.socket, address: str, port: int) -> None:
        with connection.dup() as twin:
            with self.lock:
                self._open.add(twin)
            if self._is_over:
                self._hang_up()
            super()._serve(connection, address, port)
            with self.lock:
                self._open.remove(twin)
