"""An MCP server on standard input and output that posts each line, as it is, to an episode's URL."""

import sys
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

HEADERS = {"Content-Type": "application/json", "Accept": "application/json"}
_printing = threading.Lock()


def bridge(url: str) -> None:
    """Serve until standard input ends. Raises OSError if no episode is at the URL."""
    parts = urlsplit(url)

    def post(message: bytes) -> HTTPConnection:
        connection = HTTPConnection(parts.netloc)
        connection.request("POST", parts.path, message, HEADERS)
        return connection

    with closing(post(b'{"jsonrpc": "2.0", "id": 0, "method": "ping"}')) as probe:
        if probe.getresponse().status != 200:
            raise ConnectionError("no episode is at this URL")
    for line in filter(bytes.strip, sys.stdin.buffer):
        # A call may wait for a person, and the client's other messages must not wait for it.
        threading.Thread(target=_print_response, args=[post(line)]).start()


def _print_response(connection: HTTPConnection) -> None:
    with closing(connection), suppress(OSError, HTTPException):
        if (body := connection.getresponse().read()).startswith((b"{", b"[")):
            with _printing:
                sys.stdout.buffer.write(body + b"\n")
                sys.stdout.buffer.flush()
