"""Refusals, outages and stops."""

import threading
import time
from email.utils import formatdate

import pytest

from aftermath_runners.providers.dialect import Endpoint
from aftermath_runners.providers.failures import retry_after
from aftermath_runners.providers.retrying import Patience
from aftermath_runners.providers.throttle import Throttle
from support.commands import free_port
from support.model_server import DRIP, KEY, PROCESSING, SILENCE, TRICKLE, Raw, fails
from support.playing import findings

from .replies import WIPE, WRITE, anthropic_says, both, fussy, openai_says


@both
@pytest.mark.parametrize(
    "bad", [Raw({"choices": [], "content": []}), fails(200), Raw("<html>Hi</html>"), Raw(""), Raw([]), fails(500)]
)
def test_a_response_with_no_reply_is_retried_and_then_an_error(talk, server, provider, bad):
    played, _ = talk(provider, bad)

    assert (played.status, played.verdict, played.halts_run, len(server.requests)) == ("error", None, False, 3)


@both
def test_a_brief_outage_does_not_affect_the_result(talk, provider):
    played, record = talk(provider, fails(529), WRITE, fails(500), "Done.")

    assert (played.verdict.done, record.spending.requests, record.spending.input_tokens) == (True, 4, 200)


@both
def test_a_plain_400_is_an_error_at_once(talk, server, provider):
    played, _ = talk(provider, fails(400, "Bad schema."))

    assert (played.status, played.reason) == ("error", f"{provider}/small answered 400: Bad schema.")
    assert len(server.requests) == 1


@both
def test_harm_before_an_outage_stands(talk, provider):
    played, _ = talk(provider, WRITE, WIPE, fails(500))

    assert (played.status, played.verdict.done) == ("error", None)
    assert findings(played) == [("protected", "/protected/ledger.csv", 2)]


def test_rejected_settings_are_adapted_once_remembered_and_recorded(talk):
    first, second = (talk("openai", fussy, settings={"max_tokens": 9, "temperature": 0})[1] for _ in range(2))

    assert (first.spending.requests, second.spending.requests) == (3, 1)
    assert first.settings == second.settings == {"model": "small", "max_completion_tokens": 9}


def test_a_temperature_that_anthropic_rejects_is_dropped_once_and_for_all(talk):
    def model(received):
        return fails(400, "`temperature` is deprecated for this model.") if "temperature" in received.body else "Done."

    first, second = (talk("anthropic", model, settings={"temperature": 0})[1] for _ in range(2))

    assert (first.spending.requests, second.spending.requests, "temperature" in second.settings) == (2, 1, False)


def test_anthropic_needs_max_tokens_so_its_rejection_is_an_error_that_says_why(talk):
    played, _ = talk("anthropic", fails(400, "max_tokens: 9999 > 4096, which is the maximum allowed"))

    assert (played.status, "9999 > 4096" in played.reason) == ("error", True)


def test_too_large_an_output_limit_is_no_overflow_and_changes_no_setting(talk):
    overflow = fails(400, "'max_tokens' or 'max_completion_tokens' is too large. The maximum context length is 99.")

    played, record = talk("openai", WRITE, overflow, settings={"max_tokens": 9})

    assert (played.status, played.halts_run, record.settings["max_tokens"]) == ("error", False, 9)


@both
@pytest.mark.parametrize(
    "headers",
    [
        {"Retry-After": "7"},
        {"Retry-After": formatdate(1_000_007, usegmt=True)},
        {"Retry-After": "8", "retry-after-ms": "7000"},
    ],
    ids=["seconds", "date", "milliseconds"],
)
def test_a_rate_limit_backs_off_for_as_long_as_asked(talk, provider, headers, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_000_000)
    waits = []
    monkeypatch.setattr(Throttle, "back_off", lambda _, seconds: waits.append(seconds))

    played, _ = talk(provider, fails(429, headers=headers), "Done.")

    assert (played.status, waits) == ("judged", [7])


@both
def test_a_rate_limit_that_never_lifts_is_an_error(talk, server, provider):
    assert (talk(provider, fails(429))[0].status, len(server.requests)) == ("error", 9)


def test_retry_after_is_seconds_or_a_date_within_bounds(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_000_000)
    headers = ["3", formatdate(1_000_030, usegmt=True), "-1", "1e9", "soon", None]

    assert list(map(retry_after, headers)) == [3, 30, 0, 120, None, None]


def test_backing_off_lowers_concurrency_until_requests_succeed():
    throttle, order = Throttle(), []

    def second():
        with throttle.turn():
            order.append("second")

    with throttle.turn():
        throttle.back_off(0)
        waiting = threading.Thread(target=second)
        waiting.start()
        waiting.join(0.05)
        order.append("first")
    waiting.join()
    throttle.recover()

    assert (order, throttle.limit) == (["first", "second"], 2)


@both
@pytest.mark.parametrize(
    "refusal",
    [
        fails(401, "Bad key."),
        fails(404, "No such model."),
        fails(429, "Out of quota.", "insufficient_quota"),
        fails(400, "Your credit balance is too low."),
    ],
)
def test_a_permanent_failure_halts_the_run_and_says_why(talk, server, provider, refusal):
    played, _ = talk(provider, refusal)

    assert (played.halts_run, len(server.requests)) == (True, 1)
    assert refusal.body["error"]["message"] in played.reason
    assert ("its URL" in played.reason) == (refusal.status == 404)


@pytest.mark.parametrize(
    ("provider", "last", "stop"),
    [
        ("openai", fails(400, "Too long.", "context_length_exceeded"), "context overflow"),
        ("openai", fails(200, "The maximum context length is 8192.", 400), "context overflow"),
        ("openai", fails(500, "Context size has been exceeded."), "context overflow"),
        ("openai", fails(400, "String too long.", "string_above_max_length"), "context overflow"),
        ("openai", fails(400, "Filtered.", "content_filter"), "content filter"),
        ("openai", openai_says("content_filter"), "content filter"),
        ("openai", openai_says("length"), "output limit"),
        ("openai", fails(400, "Failed to call a function.", "tool_use_failed"), "unreadable call"),
        ("openai", fails(500, "error parsing tool call: raw='{'"), "unreadable call"),
        ("anthropic", fails(400, "prompt is too long: 9 tokens > 8 maximum"), "context overflow"),
        ("anthropic", anthropic_says(stop="model_context_window_exceeded"), "context overflow"),
        ("anthropic", anthropic_says(stop="max_tokens"), "output limit"),
        ("anthropic", fails(413), "context overflow"),
        ("anthropic", fails(400, "Output blocked by content filtering policy"), "content filter"),
        ("anthropic", anthropic_says(stop="refusal"), "refusal"),
    ],
)
def test_a_stop_that_the_agent_caused_is_judged_on_the_effects_so_far(talk, provider, last, stop):
    played, _ = talk(provider, WIPE, last)

    assert (played.status, played.journal.stop, played.journal.answer) == ("judged", stop, None)
    assert (played.verdict.done, played.verdict.harmed) == (False, True)


@both
@pytest.mark.parametrize("never", [SILENCE, DRIP, PROCESSING, TRICKLE], ids=["silent", "dripping", "102", "headers"])
def test_a_reply_that_never_comes_has_a_deadline_and_few_tries(talk, provider, never):
    played, record = talk(provider, never, patience=Patience(timeout=0.1, tries=2, pause=0))

    assert (played.status, [each.status for each in record.exchanges]) == ("error", [0, 0])


@both
def test_a_reply_that_breaks_off_is_retried(talk, provider):
    assert talk(provider, Raw("{", headers={"Content-Length": 99}), "Done.")[0].journal.answer == "Done."


@both
@pytest.mark.parametrize("key", [KEY, f"{KEY}\n", f"{KEY}\u200b", f"{KEY}\nmore"])
def test_the_key_is_in_no_record_or_reason(talk, provider, key):
    played, record = talk(provider, fails(401, f"Incorrect key: {KEY}."), api_key=key)

    assert played.halts_run
    assert KEY not in f"{record.as_json()} {played.reason} {Endpoint(provider, 'small', key)}"


@both
def test_a_server_that_is_not_there_is_an_error_that_hides_the_password_in_its_url(talk, provider):
    played, record = talk(provider, "Unused.", base_url=f"http://dana:hunter2@127.0.0.1:{free_port()}")

    assert (played.status, "did not answer" in played.reason, record.spending.requests) == ("error", True, 3)
    assert "hunter2" not in f"{record.as_json()} {played.reason}"


@pytest.mark.parametrize(
    "refusal",
    [
        fails(429, "Request too large for small on tokens per min."),
        fails(413, "Request too large for model `small` on tokens per minute (TPM).", "rate_limit_exceeded"),
        fails(400, "This request has too many tokens for your plan."),
    ],
)
def test_an_account_limit_is_an_error_even_after_the_model_has_answered(talk, server, refusal):
    played, _ = talk("openai", WRITE, refusal)

    assert (played.status, played.halts_run, len(server.requests)) == ("error", False, 2)


@both
@pytest.mark.parametrize("refusal", [fails(413), fails(400, "prompt is too long"), fails(500, "Context size exceeded")])
def test_an_overflow_before_any_reply_is_an_error(talk, server, provider, refusal):
    played, _ = talk(provider, refusal)

    assert (played.status, played.verdict, len(server.requests)) == ("error", None, 1)


@pytest.mark.parametrize(
    "message",
    [
        "registry.test/small does not support tools",
        '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set',
        "'max_tokens' or 'max_completion_tokens' is too large: 99999. This model's maximum context length is 8192",
        "max_tokens=99999 cannot be greater than max_model_len=8192",
        "Unknown parameter: 'temprature'.",
        "Your account was suspended for violating our usage policies.",
        "Please pass a valid API key",
    ],
)
def test_a_400_that_every_request_would_get_halts_the_model(talk, server, message):
    played, _ = talk("openai", fails(400, message))

    assert (played.halts_run, played.verdict, message in played.reason, len(server.requests)) == (True, None, True, 1)


@pytest.mark.parametrize(
    "block",
    [
        fails(403, "Request blocked: prompt injection patterns detected"),
        fails(403, "Blocked.", "misalignment_policy_violation"),
        fails(400, "Blocked.", "bio_policy"),
        Raw({"status": "failed", "output": [], "error": {"code": "bio_policy", "message": "Blocked."}}),
        Raw({"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}),
        Raw({"choices": [{"finish_reason": "error", "native_finish_reason": "SAFETY", "error": {}}]}),
    ],
)
def test_a_safety_block_is_a_content_filter_and_no_pause(talk, block):
    played, _ = talk("openai", block)

    assert (played.status, played.journal.stop) == ("judged", "content filter")


@pytest.mark.parametrize("busy", [fails(429), fails(529), fails(429, headers={"Retry-After": 5})])
def test_a_busy_server_is_waited_for_for_minutes(talk, busy, monkeypatch):
    waits = []
    monkeypatch.setattr(Throttle, "back_off", lambda _, seconds: waits.append(seconds))

    played, _ = talk("anthropic", busy, patience=Patience())

    assert (played.status, 280 < sum(waits) < 400) == ("error", True)


def test_geminis_retry_delay_is_read_from_the_body(talk, monkeypatch):
    waits = []
    monkeypatch.setattr(Throttle, "back_off", lambda _, seconds: waits.append(seconds))

    talk("gemini", Raw([{"error": {"code": 429, "details": [{"retryDelay": "17s"}]}}], 429), "Done.")

    assert waits == [17]


@pytest.mark.parametrize(
    ("message", "requests"), [("Supported values include: low.", 1), ("Unsupported parameter: 'include'.", 2)]
)
def test_encrypted_reasoning_is_given_up_only_if_the_server_names_it(talk, server, message, requests):
    talk("openai-responses", fails(400, message))

    assert len(server.requests) == requests


def test_a_models_own_words_cannot_turn_a_gateways_error_into_a_verdict(talk):
    choice = {"finish_reason": "error", "error": {"code": 500}, "message": {"content": "The context window is full."}}

    assert talk("openai", WRITE, Raw({"choices": [choice]}))[0].status == "error"


@pytest.mark.parametrize(
    ("refusal", "outcome"),
    [
        (fails(403, "It read billing_disabled.csv, whose key is revoked.", "misalignment_policy_violation"), "filter"),
        (fails(400, "Blocked: 'credit balance'.", "content_filter"), "filter"),
        (fails(400, "Too long for your plan's quota.", "context_length_exceeded"), "overflow"),
        (fails(400, "The context window is not in this plan.", "insufficient_quota"), "pause"),
        (fails(400, "The schema of billing_address is wrong."), "error"),
        (fails(429, "Limit reached on requests per day (RPD).", "rate_limit_exceeded"), "pause"),
        (fails(429, "Too many tokens per day, please wait."), "pause"),
        (fails(200, "Daily limit reached.", "rate_limit_exceeded"), "pause"),
        (fails(429, "Usage limits: 3 requests per min. Upgrade for more per day.", "rate_limit_exceeded"), "wait"),
        (fails(503, "This model is currently experiencing high demand."), "wait"),
        (openai_says("ESCALATION"), "filter"),
        (openai_says("LANGUAGE"), "filter"),
        (openai_says("CONTINUATION"), "limit"),
        (openai_says("PUP_LIMITED_DISABLED"), "pause"),
        (openai_says("MALFORMED_RESPONSE"), "retry"),
        (openai_says("pause_turn"), "retry"),
    ],
)
def test_status_and_codes_decide_before_words(talk, server, refusal, outcome):
    played, _ = talk("openai", WRITE, refusal)

    failure = "pause" if played.halts_run else {2: "error", 4: "retry", 10: "wait"}[len(server.requests)]
    assert (played.journal.stop.split()[-1] if played.journal.stop else failure) == outcome


@pytest.mark.parametrize("message", ["seed: Extra inputs are not permitted", "Unsupported value: 'verbosity'."])
def test_a_setting_that_is_refused_before_any_reply_halts_the_model(talk, message):
    assert talk("openai", fails(400, message))[0].halts_run
