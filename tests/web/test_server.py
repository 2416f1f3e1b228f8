"""What the web server does with connections and requests before Django sees them."""

import os
import re
import socket
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection

import pytest

from aftermath.web.server import LARGEST_REQUEST
from support.commands import DEADLINE, Installation


@pytest.fixture(scope="module")
def connect(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("served")) as aftermath:
        server = aftermath.start("serve", "--port", "0", "--dashboard-only")
        server.until(lambda: "listening" in server.out)
        port = int(re.search(r":(\d+)/", server.out)[1])
        yield lambda: closing(HTTPConnection("127.0.0.1", port, timeout=DEADLINE))


def test_behind_tls_only_the_health_check_answers_at_any_address(tmp_path):
    def get(path, host, scheme):
        with closing(HTTPConnection("127.0.0.1", port, timeout=DEADLINE)) as connection:
            connection.request("GET", path, headers={"Host": host, "X-Forwarded-Proto": scheme})
            response = connection.getresponse()
            return response.status, response.getheader("Location"), b"AFTERMATH_URL" in response.read()

    with Installation(tmp_path, AFTERMATH_URL="https://aftermath.test:8443") as aftermath:
        server = aftermath.start("serve", "--port", "0", "--dashboard-only")
        port = int(server.until(lambda: re.search(r":(\d+)/", server.out))[1])

        assert get("/runs/", "aftermath.test", "http") == (301, "https://aftermath.test:8443/runs/", False)
        assert get("/sign-in/", "aftermath.test", "https") == (200, None, False)
        assert get("/sign-in/", "web-1.test", "https") == (400, None, True)
        assert get("/api/v1/runs", "web-1.test", "https") == (400, None, True)
        assert get("/healthz", "web-1.test", "http") == (200, None, False)
        assert "Traceback" not in server.err


def sign_in(connection, body, **headers):
    sent = {"Cookie": f"aftermath_csrf={'a' * 32}", "Content-Type": "application/x-www-form-urlencoded", **headers}
    connection.request("POST", "/sign-in/", body, sent)
    return connection.getresponse().status


def test_a_request_past_the_limit_is_refused_before_its_body_is_sent(connect):
    with connect() as connection:
        assert sign_in(connection, None, **{"Content-Length": str(LARGEST_REQUEST + 1)}) == 413


def test_a_body_sent_in_chunks_is_read(connect):
    with connect() as connection:
        assert sign_in(connection, iter([b"csrfmiddlewaretoken=", b"a" * 32])) == 200


@pytest.mark.parametrize(("name", "status"), [("X-CSRFToken", 200), ("X_CSRFToken", 403)])
def test_a_header_with_an_underscore_is_dropped(connect, name, status):
    with connect() as connection:
        assert sign_in(connection, b"", **{name: "a" * 32}) == status


def test_unfinished_uploads_keep_nobody_waiting(connect):
    with ExitStack() as stack:
        for _ in range(12):
            stack.enter_context(connect()).request("POST", "/sign-in/", None, {"Content-Length": "10"})

        assert sign_in(stack.enter_context(connect()), b"") == 403


@contextmanager
def served_with(home, limit):
    """Serve with one of the server's limits lowered, and give the address."""
    code = f"import runpy, aftermath.web.server as s; s.{limit}; runpy.run_module('aftermath', run_name='__main__')"
    command = [sys.executable, "-c", code, "serve", "--port", "0", "--dashboard-only"]
    environment = os.environ | {"AFTERMATH_HOME": str(home)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield "127.0.0.1", next(int(found[1]) for line in server.stdout if (found := re.search(r":(\d+)/", line)))
        finally:
            server.terminate()


def test_a_client_that_stalls_is_dropped(tmp_path):
    starts = [b"", b"GET / HT", b"POST /sign-in/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\nhalf"]
    with served_with(tmp_path, "PATIENCE = 1") as address, ExitStack() as stack:
        clients = [stack.enter_context(socket.create_connection(address, DEADLINE)) for _ in starts]
        for client, start in zip(clients, starts, strict=True):
            client.sendall(start)

        assert [client.recv(1) for client in clients] == [b""] * 3


def test_past_the_limit_an_idle_connection_makes_room_and_then_a_new_one_is_refused(tmp_path):
    with served_with(tmp_path, "MOST_CONNECTIONS = 2") as address, ExitStack() as stack:
        idle = stack.enter_context(closing(HTTPConnection(*address, timeout=DEADLINE)))
        idle.request("GET", "/healthz")
        assert idle.getresponse().read() == b"ok\n"

        *_, refused = [stack.enter_context(socket.create_connection(address, DEADLINE)) for _ in range(3)]

        assert (refused.recv(12), idle.sock.recv(1)) == (b"HTTP/1.1 503", b"")
