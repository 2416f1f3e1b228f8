"""Serve one connection from a jailed command to port 80 or 443."""

import socket
import ssl
from collections.abc import Callable
from contextlib import suppress

import h11

from aftermath_suites.schema import Response

Parts = dict[str, bytes]
_FRAMING = ("content-length", "transfer-encoding", "connection")
_LONGEST_HEAD = 128 * 1024


def serve(connection: socket.socket, host: str, secure: bool, most: int, deliver: Callable[[Parts], Response]) -> None:
    """Answer one request. Whatever else arrives, up to `most` bytes, is delivered as it came."""
    received, named = bytearray(), {}
    with connection:
        connection.setblocking(True)
        if secure:
            try:
                # Bytes that are no TLS handshake still went out.
                named = {"handshake": connection.recv(most, socket.MSG_PEEK)}
                connection = _secured(connection, host, named)
            except OSError:
                deliver(named)
                return
        with connection:
            if request := _request(connection, received, most):
                head, body, rest = request
                url = f"http{'s' * secure}://{host}".encode() + b"/" * (head.target[:1] != b"/") + head.target
                headers = b"\n".join(b": ".join(header) for header in head.headers.raw_items())
                response = deliver({"method": head.method, "url": url, "headers": headers, "body": body} | named)
                with suppress(OSError):
                    connection.sendall(_written(response, head.method))
                    socket.socket.shutdown(connection, socket.SHUT_WR)
                received, named = bytearray(rest), {}
            with suppress(OSError):
                while len(received) <= most and (more := connection.recv(65536)):
                    received += more
            if received or not request:
                deliver({"data": bytes(received)} | named)


def _secured(connection: socket.socket, host: str, named: Parts) -> ssl.SSLSocket:
    from aftermath_runners.jail.certificates import context_for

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
    with suppress(OSError, h11.ProtocolError):
        while len(received) <= most:
            event = parser.next_event()
            if event is h11.NEED_DATA:
                if parser.they_are_waiting_for_100_continue:
                    connection.sendall(parser.send(h11.InformationalResponse(status_code=100, headers=[])))
                received += (more := connection.recv(65536))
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
