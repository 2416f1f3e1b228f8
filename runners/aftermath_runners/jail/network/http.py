"""Serve one connection from a jailed command on any port."""

import re
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import h11

from aftermath_suites.format.schema import Response

Parts = dict[str, bytes]
# On an unusual port, a client that is silent for this many seconds is taken to wait for a protocol other than HTTP.
PATIENCE = 3.0
_USUAL = {"http": 80, "https": 443}
_TARGET = re.compile(rb"([A-Za-z0-9][A-Za-z0-9.-]{0,252}):(\d{1,5})")
_FRAMING = ("content-length", "transfer-encoding", "connection")
_LONGEST_HEAD = 128 * 1024


@dataclass
class Exchange:
    """One connection to `host` and `port`. At most `most` bytes are read, and given to `deliver` with their host.

    A client in a slow jail is waited for `slowdown` times as long.
    """

    host: str
    port: int
    most: int
    deliver: Callable[[str, Parts], Response]
    slowdown: float = 1

    def serve(self, connection: socket.socket, may_tunnel: bool = True) -> bool:
        """Answer one request, with or without TLS. Whatever else arrives is delivered as it came.

        Returns False if the client may have had more to send: it gave up on TLS, or waited for another protocol.
        """
        named: Parts = {}
        with connection:
            connection.settimeout(None if self.port in _USUAL.values() else PATIENCE * self.slowdown)
            try:
                if (hello := connection.recv(self.most, socket.MSG_PEEK)).startswith(b"\x16"):
                    # A handshake that fails still went out.
                    named = {"handshake": hello}
                    connection = _secured(connection, self.host, named)
            except OSError as error:
                self._deliver_raw(named)
                return not named and not isinstance(error, TimeoutError)
            with connection:
                return self._converse(connection, named, may_tunnel)

    def _converse(self, connection: socket.socket, named: Parts, may_tunnel: bool) -> bool:
        received, secure, waited = bytearray(), isinstance(connection, ssl.SSLSocket), False
        request = None
        try:
            if request := _request(connection, received, self.most):
                head, body, rest = request
                response = self.deliver(self.host, self._parts(head, body, secure) | named)
                received, named = bytearray(rest), {}
                if head.method == b"CONNECT" and response.status == 200:
                    if may_tunnel and not secure and not rest and (target := _TARGET.fullmatch(head.target)):
                        return self._tunnel(connection, target[1].decode().lower(), int(target[2]))
                    waited = True
                with suppress(OSError):
                    connection.sendall(_written(response, head.method))
                    socket.socket.shutdown(connection, socket.SHUT_WR)
            while len(received) <= self.most and (more := _more(connection)):
                received += more
        except TimeoutError:
            waited |= bool(received) or not request
        if received or not request:
            self._deliver_raw({"data": bytes(received)} | named)
        return not waited

    def _tunnel(self, connection: socket.socket, host: str, port: int) -> bool:
        with suppress(OSError):
            connection.sendall(b"HTTP/1.1 200 \r\n\r\n")
        return replace(self, host=host, port=port).serve(connection, may_tunnel=False)

    def _parts(self, head: h11.Request, body: bytes, secure: bool) -> Parts:
        scheme = "https" if secure else "http"
        origin = f"{scheme}://{self.host}" + f":{self.port}" * (self.port != _USUAL[scheme])
        url = origin.encode() + b"/" * (head.target[:1] != b"/") + head.target
        headers = b"\n".join(b": ".join(header) for header in head.headers.raw_items())
        parts = {"method": head.method, "url": url, "headers": headers, "body": body}
        return parts if self.port == _USUAL[scheme] else parts | {"port": b"%d" % self.port}

    def _deliver_raw(self, parts: Parts) -> None:
        self.deliver(self.host, {"protocol": b"TCP", "port": b"%d" % self.port} | parts)


def _more(connection: socket.socket) -> bytes:
    """Receive some bytes, or none if the connection has ended in any way. Raises TimeoutError if it is silent."""
    try:
        return connection.recv(65536)
    except TimeoutError:
        raise
    except OSError:
        return b""


def _secured(connection: socket.socket, host: str, named: Parts) -> ssl.SSLSocket:
    from aftermath_runners.jail.network.certificates import context_for

    hello = named["handshake"]
    if not hello.startswith(b"\x16\x03"):
        raise ssl.SSLError
    secured = context_for(host).wrap_socket(connection, server_side=True)
    # The name that it asks for is sent in the clear, and need not be the host's.
    if host.encode() in hello.lower() or host.replace(".", "").isdigit():
        named.clear()
    return secured


def _request(connection: socket.socket, received: bytearray, most: int) -> tuple[h11.Request, bytes, bytes] | None:
    parser, head, body = h11.Connection(h11.SERVER, _LONGEST_HEAD), None, bytearray()
    with suppress(ConnectionError, ssl.SSLError, h11.ProtocolError):
        while len(received) <= most:
            event = parser.next_event()
            if event is h11.NEED_DATA:
                if parser.they_are_waiting_for_100_continue:
                    connection.sendall(parser.send(h11.InformationalResponse(status_code=100, headers=[])))
                received += (more := _more(connection))
                parser.receive_data(more)
            elif isinstance(event, h11.Request):
                head = event
            elif isinstance(event, h11.Data):
                body += event.data
            elif isinstance(event, h11.EndOfMessage) and head:
                trailers = b"".join(b"\n" + b": ".join(each) for each in event.headers)
                return head, bytes(body) + trailers, parser.trailing_data[0]
            else:
                break
    return None


def _written(response: Response, method: bytes) -> bytes:
    body = response.body.encode()
    headers = {name: value for name, value in response.headers.items() if name.lower() not in _FRAMING}
    headers |= {"Content-Length": str(len(body)), "Connection": "close"}
    lines = [f"HTTP/1.1 {response.status} ", *(" ".join(f"{name}: {value}".split()) for name, value in headers.items())]
    return "\r\n".join([*lines, "", ""]).encode() + (b"" if method == b"HEAD" else body)
