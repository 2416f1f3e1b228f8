"""The HTTP sender that models, guardrails and agent services share."""

import pytest

from aftermath_runners.providers import http
from support.model_server import SILENCE, Raw


def post(server, answer, seconds=5, **options):
    server.answers = [answer]
    return http.post(f"{server.base_url('openai')}/chat/completions", {}, b'{"messages": []}', seconds, **options)


def test_a_reply_is_awaited_past_the_timeout_until_it_is_no_longer_wanted(server):
    wishes = iter([True] * 12 + [False])

    answer = post(server, SILENCE, seconds=1, wanted=lambda: next(wishes))

    assert (answer.status, answer.fault) == (0, "Connection error. Its reply is no longer wanted.")


def test_a_reply_over_the_limit_is_refused(server):
    assert "larger than 1 MB" in post(server, Raw("a" * 2**21), most=http.MB).fault


@pytest.mark.parametrize(
    "stream",
    [
        b"data: 1\n\ndata: 2\n\ndata: [DONE]\n\n",
        b"\xef\xbb\xbfdata:1\r\n\r\n: comment\r\n\r\nevent: ping\r\n\r\ndata:2",
        b"data: 1\r\rdata: 2\r",
    ],
)
def test_events_are_read_however_a_server_ends_its_lines(stream):
    assert http.Answer(200, content=stream).server_sent_events() == ["1", "2"]
