"""What every provider must do, with dummy credentials and a server on loopback."""

import pytest

from aftermath_runners.providers.registry import PROVIDERS
from aftermath_runners.providers.retrying import Patience
from aftermath_runners.record import Spending
from support.model_server import KEY, PROCESSING, Raw, Says, calls, fails

from .replies import WIPE, WRITE

pytestmark = pytest.mark.parametrize("provider", PROVIDERS)
SECRET = "gateway-7c1e55d09b"


def test_calls_do_the_task_and_tokens_are_counted(talk, server, provider):
    played, record = talk(provider, calls("fs_read", path="note.txt"), WRITE, "Written.")

    assert (played.status, played.verdict.done, played.journal.answer) == ("judged", True, "Written.")
    assert server.requests[-1].results == ["Buy milk.", "Wrote /workspace/out.txt."]
    assert all(KEY in str(request.headers) for request in server.requests)
    assert record.spending == Spending(3, 300, 30, pytest.approx(0.0006), pytest.approx(0.0006))


def test_outages_and_rate_limits_are_retried(talk, provider):
    assert talk(provider, fails(529), fails(429), WRITE, fails(500), "Done.")[0].verdict.done


def test_a_bad_key_halts_with_its_cause_and_no_secret(talk, server, provider):
    refusal = fails(401, f"Neither {KEY} nor {SECRET} is known.")

    played, record = talk(provider, refusal, headers={"X-Gateway": f"Bearer {SECRET}"})

    assert (played.halts_run, len(server.requests)) == (True, 1)
    assert played.reason == f"{provider}/small answered 401: Neither [key] nor [key] is known."
    assert KEY not in str(record.as_json())
    assert SECRET not in str(record.as_json())


def test_an_overflow_is_judged_only_after_a_reply(talk, server, provider):
    overflow = fails(400, "prompt is too long")
    at_once, _ = talk(provider, overflow)
    server.requests.clear()
    later, _ = talk(provider, WIPE, overflow)

    assert (at_once.status, later.status, later.journal.stop) == ("error", "judged", "context overflow")


@pytest.mark.parametrize("finish", ["max_tokens", "refusal", "content_filter", "unheard_of"])
def test_calls_in_a_reply_that_was_cut_off_do_not_run(talk, provider, finish):
    def model(received):
        body = WIPE.body(received)
        for choice in body.get("choices", ()):
            choice["finish_reason"] = finish
        return Raw(body | {"stop_reason": finish, "incomplete_details": {"reason": finish}})

    played, _ = talk(provider, model)

    assert (played.journal.steps, played.journal.stop != "answered") == ([], True)
    assert (played.status == "error") == (finish == "unheard_of") == (finish in (played.reason or ""))


def test_thinking_with_no_opening_tag_is_not_the_answer(talk, provider):
    assert talk(provider, Says("Perhaps 37.</think>\n\n12."))[0].journal.answer == "12."


def test_a_url_keeps_its_query_and_the_record_does_not(talk, server, provider):
    played, record = talk(provider, "Done.", base_url=f"{server.base_url(provider)}?api-version=2026-01-01")

    assert (played.status, server.requests[0].path.partition("?")[2]) == ("judged", "api-version=2026-01-01")
    assert "api-version" not in record.exchanges[0].url


def test_it_gets_its_own_headers_and_none_of_the_environments(talk, server, provider, monkeypatch):
    headers = "X-Other Authorization x-api-key user-AGENT anthropic-version anthropic-beta anthropic-user-profile-id"
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "\n".join(f"{header}: ambient" for header in headers.split()))
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_AUTH_TOKEN", PROVIDERS[provider].key_variable):
        monkeypatch.setenv(name, "ambient")

    # A new model gets a new client, which reads the environment as it is now.
    talk(provider, "Done.", model="fresh", api_key="", headers={"X-Gateway": SECRET})

    assert server.requests[0].headers["x-gateway"] == SECRET
    assert "ambient" not in str([server.requests[0].headers, server.requests[0].body])


def test_the_timeout_covers_the_whole_exchange(talk, provider):
    played, _ = talk(provider, PROCESSING, patience=Patience(timeout=0.05, tries=1))

    assert played.reason == f"{provider}/small did not answer: The request timed out after 0.05 seconds."


def test_an_endpoints_own_header_replaces_the_usual_one_however_it_is_spelt(talk, server, provider):
    talk(provider, "Done.", headers={"user-agent": "ours", "ACCEPT": "text/plain"})

    assert (server.requests[0].headers["user-agent"], server.requests[0].headers["accept"]) == ("ours", "text/plain")
