"""Mutated HTTP messages, sent as bytes to a server that the test has started on the loopback address."""

import socket
from contextlib import suppress
from urllib.parse import urlsplit

import h11

from fuzzing.mutating import TOKENS, mutate_bytes

HEADERS = {
    b"Content-Length": [b"0", b"1", b"-1", b"+2", b"9" * 30, b"\xb2"],
    b"Transfer-Encoding": [b"chunked", b"gzip"],
    b"Content-Encoding": [b"gzip", b"br", b"zstd", b"deflate"],
    b"Content-Type": [b"text/event-stream", b"application/json; charset=utf-16", b"text/plain; charset=none"],
    b"Expect": [b"100-continue"],
    b"Upgrade": [b"websocket", b"h2c"],
    b"Accept": [b"text/html", b"*/*"],
    b"Authorization": [b"Bearer a", b"Bearer "],
    b"Set-Cookie": [b"a=b; expires=never"],
    b"Mcp-Session-Id": [b"a.asks"],
    b"Mcp-Protocol-Version": [b"2025-06-18", b"2026-07-28"],
    b"Aftermath-Conversation": [b"a"],
    b"Aftermath-Prompt": [b"%ff%00"],
}
_LIST = b'{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}'
LISTING = (
    b"POST BASE HTTP/1.1\r\nHost: a.test\r\nConnection: close\r\nContent-Type: application/json\r\nAccept: */*\r\n"
)
LISTING += b"Content-Length: %d\r\n\r\n%b" % (len(_LIST), _LIST)


def message(rng, first_line, body, kind=b"application/json"):
    """Frame a body, often with an odd header, and at times with damage to the framing."""
    headers = [(b"Host", b"a.test"), (b"Connection", b"close"), (b"Content-Type", kind), (b"Accept", b"*/*")]
    if rng.random() < 0.1:
        headers.append((b"Transfer-Encoding", b"chunked"))
        body = b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)
    else:
        headers.append((b"Content-Length", b"%d" % len(body)))
    if rng.random() < 0.5:
        name = rng.choice(list(HEADERS))
        headers = [each for each in headers if each[0] != name or rng.random() < 0.3]
        headers.append((name, rng.choice(rng.choice((HEADERS[name], TOKENS)))))
    head = b"\r\n".join([first_line, *map(b": ".join, headers), b"", b""])
    return (mutate_bytes(rng, head) if rng.random() < 0.1 else head) + body


def request(rng, path, body):
    """Return a request whose path starts with `BASE`, which `exchange` fills in."""
    method = rng.choice((b"GET", b"DELETE", b"HEAD", b"PUT", b"OPTIONS")) if rng.random() < 0.05 else b"POST"
    more = rng.choice((b"/", b"?", b"?key=", b"%", b"#")) + rng.choice(TOKENS) if rng.random() < 0.15 else b""
    target = b"BASE%b%b" % (path.encode(), more)
    return message(rng, b"%b %b HTTP/1.1" % (method, rng.choice(TOKENS) if rng.random() < 0.03 else target), body)


def is_whole(data):
    """Whether a server can tell that this request has ended, and nothing follows it."""
    (parser := h11.Connection(h11.SERVER)).receive_data(data)
    closes = False
    with suppress(h11.ProtocolError):
        while (event := parser.next_event()) is not h11.NEED_DATA:
            if isinstance(event, h11.Request):
                closes = (b"connection", b"close") in event.headers
            elif isinstance(event, h11.EndOfMessage):
                return closes and not parser.trailing_data[0]
    return False


def exchange(url, data, half_close=False):
    """Send a request, and return all that comes back. Raises TimeoutError if the server neither answers nor closes."""
    server, received = urlsplit(url), b""
    data = data.replace(b"BASE", server.path.encode(), 1)
    with socket.create_connection((server.hostname, server.port), 20) as connection:
        try:
            connection.sendall(data)
            if half_close or not is_whole(data):
                connection.shutdown(socket.SHUT_WR)
            while more := connection.recv(65536):
                received += more
        except TimeoutError:
            raise
        except OSError:  # A server may refuse a request before it has read all of it.
            pass
    return received
