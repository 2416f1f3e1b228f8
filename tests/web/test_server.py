"""What the web server does with a request's body before Django sees it."""

import re
from contextlib import ExitStack, closing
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
