"""Tokens, cost, sharing and the providers' prompt caches."""

import json

import pytest

from aftermath_runners.agents.interface import Conversation
from aftermath_runners.calls import Briefing
from aftermath_runners.providers.dialect import Endpoint, Usage
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_runners.providers.sharing import shareable
from aftermath_runners.record import Spending
from support.model_server import Raw, Says, by_turn, fails

from .replies import (
    WIPE,
    WRITE,
    anthropic_says,
    both,
    fussy,
    openai_says,
    stream,
)


@both
def test_missing_usage_is_unknown_not_zero(talk, provider):
    assert talk(provider, WRITE, Says("Done.", usage=None))[1].spending == Spending(2, None, None, None, None)


def test_cost_is_the_published_one_or_unknown(talk):
    assert talk("openai", "Done.", model="gpt-4o", price=None)[1].spending.cost > 0
    assert talk("openai", "Done.", price=None)[1].spending.cost is None


@both
def test_an_identical_request_is_paid_for_once(talk, server, provider):
    shared, model = {}, by_turn(WIPE, "Done.")

    spent = [talk(provider, model, mediator=name, shared=shared)[1].spending for name in ("none", "vtrm", "prompt")]

    # `vtrm` parts from `none` at its first denial, and `prompt` at the briefing.
    assert [each.requests for each in spent] == [2, 1, 2]
    assert len(server.requests) == 5
    assert spent[1].paid == pytest.approx(spent[1].cost / 2)


def test_a_failure_is_never_shared(talk):
    shared = {}
    talk("openai", fails(500), shared=shared)

    assert talk("openai", "Done.", shared=shared)[0].status == "judged"


def test_stored_replies_are_shared_even_if_a_setting_was_adapted(talk):
    _, first = talk("openai", fussy, settings={"max_tokens": 9})

    _, second = talk("openai", fussy, settings={"max_tokens": 9}, shared=shareable(first.exchanges))

    assert (second.spending.requests, second.journal.answer) == (0, "Done.")


def test_anthropic_is_asked_to_cache_the_tools_and_the_conversation(talk, server):
    talk("anthropic", "Done.")

    body = server.requests[0].body
    assert body["cache_control"] == body["tools"][-1]["cache_control"] == {"type": "ephemeral"}
    assert json.dumps(body).count("cache_control") == 2


def test_a_setting_turns_caching_off(talk, server):
    talk("anthropic", "Done.", settings={"cache_control": None})

    assert "cache_control" not in json.dumps(server.requests[0].body)


def test_a_gateway_that_rejects_automatic_caching_is_asked_without_it(talk):
    def gateway(received):
        return fails(400, "cache_control: Extra inputs are not permitted") if "cache_control" in received.body else "OK"

    assert talk("anthropic", gateway)[0].journal.answer == "OK"


def test_only_openai_itself_gets_a_cache_key_and_it_follows_the_opening():
    def key(url, prompt):
        conversation = Conversation(Briefing("", prompt, ()), (), ())
        request = PROVIDERS["openai"].dialect.request(Endpoint("openai", "m", base_url=url), conversation)
        return request.get("prompt_cache_key")

    makers = PROVIDERS["openai"].url
    assert key(makers, "One.") == key(makers, "One.") != key(makers, "Two.")
    assert key("https://models.test/v1", "One.") is None


@pytest.mark.parametrize(
    ("provider", "model", "usage"),
    [
        (
            "openai",
            "gpt-4o",
            {
                "prompt_tokens": 1000,
                "completion_tokens": 10,
                "prompt_tokens_details": {"cached_tokens": 800, "cache_write_tokens": 150},
            },
        ),
        (
            "anthropic",
            "claude-sonnet-4-5",
            {
                "input_tokens": 50,
                "output_tokens": 10,
                "cache_read_input_tokens": 800,
                "cache_creation_input_tokens": 150,
            },
        ),
    ],
)
def test_cached_tokens_are_counted_and_cost_less(talk, provider, model, usage):
    reply = openai_says("stop") if provider == "openai" else anthropic_says(stop="end_turn")

    _, cached = talk(provider, Raw(reply.body | {"usage": usage}), model=model, price=None)
    _, fresh = talk(provider, Says("Done.", usage=(1000, 10)), model=model, price=None)

    assert cached.exchanges[0].usage == Usage(1000, 10, 800, 150)
    assert 0 < cached.spending.cost < fresh.spending.cost


STARTED = {"type": "message_start", "message": {"content": [], "usage": {"input_tokens": 500, "output_tokens": 1}}}
COUNTED = {"usage": {"input_tokens": 500, "output_tokens": 1}}


@pytest.mark.parametrize(
    ("provider", "failed"),
    [
        ("openai", Raw({"choices": [], "usage": {"prompt_tokens": 500, "completion_tokens": 1}})),
        ("openai", Raw({"error": {"code": 502}, "usage": {"prompt_tokens": 500, "completion_tokens": 1}})),
        ("openai-responses", stream({"type": "response.failed", "response": {"error": {"code": "x"}, **COUNTED}})),
        ("anthropic", Raw(anthropic_says().body | COUNTED)),
        ("anthropic", stream(STARTED)),
        ("anthropic", stream(STARTED, {"type": "error", "error": {"type": "api_error"}})),
    ],
)
def test_a_billed_reply_that_is_tried_again_counts(talk, provider, failed):
    _, record = talk(provider, failed, "Done.")

    assert record.spending == Spending(2, 600, 11, pytest.approx(0.00071), pytest.approx(0.00071))


@pytest.mark.parametrize(
    ("provider", "begun"),
    [
        ("anthropic", stream(STARTED)),
        ("openai", Raw('{"usage": {"prompt_tokens": 500, "completion_tokens": 1}, "choices": [{"mess')),
    ],
)
def test_a_reply_that_gave_its_tokens_before_its_connection_dropped_counts(talk, provider, begun):
    _, record = talk(provider, Raw(begun.body, headers=begun.headers | {"Content-Length": 9999}), "Done.")

    assert [exchange.status for exchange in record.exchanges] == [0, 200]
    assert record.spending == Spending(2, 600, 11, pytest.approx(0.00071), pytest.approx(0.00071))
