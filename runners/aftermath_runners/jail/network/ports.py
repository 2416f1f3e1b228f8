"""Answer a TCP connection on any port, by opening the port when its first packet is seen."""

import socket
import struct

_CHECKSUM = 16


class Ports:
    """A cell's listeners on ports other than 80 and 443.

    Only a process inside the cell's network can make a socket there, so `spare` ones are made with the cell.
    """

    def __init__(self, raw: socket.socket, spare: list[socket.socket]) -> None:
        self._raw, self._spare = raw, spare
        raw.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        self.listeners: list[socket.socket] = []

    def open(self, address: str, port: int) -> socket.socket | None:
        """Listen at an address and port. None if no socket is left, or the command itself has the port."""
        if not self._spare:
            return None
        self.listeners.append(listener := self._spare.pop())
        try:
            listener.bind((address, port))
            listener.listen(1024)
        except OSError:
            return None
        listener.setblocking(False)
        return listener

    def repeat(self, packet: bytes) -> None:
        """Send an opening packet again, which its sender would do only after a second."""
        start = 4 * (packet[0] & 15)
        segment = bytearray(packet[start:])
        # Loopback leaves the checksum unfinished.
        segment[_CHECKSUM : _CHECKSUM + 2] = bytes(2)
        summed = packet[12:20] + struct.pack("!HH", socket.IPPROTO_TCP, len(segment)) + segment
        struct.pack_into("!H", segment, _CHECKSUM, -int.from_bytes(summed + bytes(len(summed) % 2)) % 0xFFFF)
        self.send(packet[:start] + segment)

    def send(self, packet: bytes) -> None:
        """Put an IPv4 packet on the cell's network."""
        self._raw.sendto(packet, (socket.inet_ntoa(packet[16:20]), 0))

    def close(self) -> None:
        for each in (self._raw, *self._spare, *self.listeners):
            each.close()
