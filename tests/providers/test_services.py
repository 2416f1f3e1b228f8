"""What is particular to one API or cloud: moving to Responses, streams, signing in and prices."""

import importlib
import itertools
import sys
from types import SimpleNamespace

import httpx2
import pytest

from aftermath_runners.agents.interface import Conversation
from aftermath_runners.calls import Briefing, Result
from aftermath_runners.outside.coding.gemini_cli import GeminiCli
from aftermath_runners.outside.coding.proxy import Proxy
from aftermath_runners.providers.adapting import Adaptations
from aftermath_runners.providers.agent import ModelAgent
from aftermath_runners.providers.dialect import Endpoint, Usage, without_thinking
from aftermath_runners.providers.pricing import cost
from aftermath_runners.providers.registry import PROVIDERS
from support.model_server import KEY, ModelServer, Raw, by_turn, fails
from support.model_streams import anthropic_events, server_sent

from .replies import PATIENCE, WRITE, anthropic_says

NEEDS_RESPONSES = fails(400, "Function tools are not supported for small in /v1/chat/completions. Use /v1/responses.")


def only_responses(received):
    return NEEDS_RESPONSES if received.provider == "openai" else by_turn(WRITE, "Done.")(received)


def stream(events):
    return Raw(server_sent(events), headers={"Content-Type": "text/event-stream"})


def test_responses_are_stateless_and_reasoning_goes_back(talk, server):
    talk("openai-responses", WRITE, "Done.", settings={"max_tokens": 99, "reasoning_effort": "low"})

    body = server.requests[1].body
    assert (body["store"], body["include"]) == (False, ["reasoning.encrypted_content"])
    assert (body["max_output_tokens"], body["reasoning"], body["tools"][0]["strict"]) == (99, {"effort": "low"}, False)
    assert [item["type"] for item in body["input"][-3:]] == ["reasoning", "function_call", "function_call_output"]
    assert body["input"][-3]["encrypted_content"] == "sealed"


@pytest.mark.parametrize("provider", ["openai", "azure"])
def test_a_model_that_needs_responses_is_moved_once(talk, server, provider):
    played = [talk(provider, only_responses)[0] for _ in range(2)]

    assert [each.verdict.done for each in played] == [True, True]
    assert [request.provider for request in server.requests] == ["openai"] + ["openai-responses"] * 4
    assert server.requests[-1].messages[-3]["encrypted_content"] == "sealed"


def test_a_conversation_that_was_moved_stays_moved_in_another_process(server):
    server.answers = only_responses
    endpoint, briefing = Endpoint("openai", "small", KEY, server.base_url("openai")), Briefing("", "Go.", ())
    reply = ModelAgent(endpoint, PATIENCE).reply(Conversation(briefing, (), ()))

    request = PROVIDERS["openai"].dialect.request(endpoint, Conversation(briefing, [reply], [Result("Wrote.")]))

    assert Adaptations(PROVIDERS["openai"]).apply(request, {})["input"][-1]["output"] == "Wrote."


@pytest.mark.parametrize(
    ("provider", "settings", "streams"),
    [
        ("anthropic", {}, True),
        ("anthropic", {"max_tokens": 4096}, False),
        ("openai-responses", {"reasoning_effort": "high"}, True),
        ("openai-responses", {}, False),
    ],
)
def test_a_reply_that_may_be_long_is_streamed(talk, server, provider, settings, streams):
    played, _ = talk(provider, WRITE, "Done.", settings=settings)

    assert (played.verdict.done, server.requests[0].body.get("stream", False)) == (True, streams)


def test_streamed_thinking_goes_back_with_its_signature(talk, server):
    blocks = [
        {"type": "thinking", "thinking": "Let me see.", "signature": "signed"},
        {"type": "tool_use", "id": "a", "name": "fs_list", "input": {"path": "."}},
    ]

    talk("anthropic", stream(anthropic_events(anthropic_says(*blocks).body)), "Done.")

    assert server.requests[1].messages[1]["content"] == blocks


@pytest.mark.parametrize("ending", [[], [{"type": "error", "error": {"type": "overloaded_error", "message": "Busy."}}]])
def test_a_stream_that_breaks_off_is_asked_for_again(talk, ending):
    begun = anthropic_events(anthropic_says({"type": "text", "text": "Let me"}, stop="end_turn").body)[:-2]

    assert talk("anthropic", stream(begun + ending), "Done.")[0].journal.answer == "Done."


@pytest.mark.parametrize(("settings", "sent"), [({}, [32_000, 8192]), ({"max_tokens": 9000}, [9000])])
def test_only_the_default_output_limit_is_lowered_to_a_models_own(talk, server, settings, sent):
    def model(received):
        asked = received.body["max_tokens"]
        return fails(400, f"max_tokens: {asked} > 8192, which is the maximum allowed") if asked > 8192 else "Done."

    played, _ = talk("anthropic", model, settings=settings)

    assert ([each.body["max_tokens"] for each in server.requests], played.halts_run) == (sent, bool(settings))


def test_bedrock_signs_each_request(talk, server, monkeypatch):
    dummies = {"AWS_ACCESS_KEY_ID": "AKIDDUMMY", "AWS_SECRET_ACCESS_KEY": "dummy", "AWS_REGION": "eu-west-1"}
    for name, value in (dummies | {"AWS_EC2_METADATA_DISABLED": "true"}).items():
        monkeypatch.setenv(name, value)

    played, _ = talk("bedrock", WRITE, "Done.", api_key="", signs_in=True)

    signatures = {request.headers["authorization"] for request in server.requests}
    assert (played.verdict.done, len(signatures)) == (True, 2)
    assert all("Credential=AKIDDUMMY/" in each and "/eu-west-1/bedrock/" in each for each in signatures)


@pytest.mark.parametrize("provider", ["azure", "foundry", "vertex"])
def test_an_expired_token_is_renewed(talk, server, provider, monkeypatch):
    tokens = (f"token-{number}" for number in itertools.count())
    entra = SimpleNamespace(get_token=lambda *_, **__: SimpleNamespace(token=next(tokens), expires_on=0))
    google = SimpleNamespace(expired=True, token=None, refresh=lambda _: setattr(google, "token", next(tokens)))
    monkeypatch.setattr("azure.identity.DefaultAzureCredential", lambda: entra)
    monkeypatch.setattr("google.auth.default", lambda **_: (google, "kiln"))

    talk(provider, WRITE, "Done.", api_key="", signs_in=True)

    first, second = (request.headers["authorization"] for request in server.requests)
    assert (first[:13], second[:13], first != second) == ("Bearer token-", "Bearer token-", True)


def test_a_missing_extra_is_named(talk, server, monkeypatch):
    monkeypatch.setitem(sys.modules, "botocore.eventstream", None)

    played, _ = talk("bedrock", "Unused.", model="another")

    assert (played.halts_run, "aftermath-bench[bedrock]" in played.reason, server.requests) == (True, True, [])


@pytest.mark.parametrize(
    ("given", "asked"),
    [
        ("", "/openai/v1/chat/completions"),
        ("/openai/deployments/d?api-version=X", "/openai/deployments/d/chat/completions?api-version=X"),
    ],
)
def test_azure_takes_a_bare_or_an_older_address(talk, server, given, asked):
    talk("azure", "Done.", base_url=server.base_url("anthropic") + given)

    assert (server.requests[0].path, server.requests[0].headers["api-key"]) == (asked, KEY)


def test_secret_headers_follow_no_redirect_to_another_port(talk):
    with ModelServer() as other:
        moved = Raw("", 307, {"Location": other.base_url("openai") + "/chat/completions"})
        played, _ = talk("openai", moved, headers={"X-Gateway": "secret"})

    assert (played.status, "It redirects to" in played.reason, other.requests) == ("error", True, [])


def test_secret_headers_follow_no_redirect_to_another_host(talk, server):
    elsewhere = server.base_url("openai").replace("127.0.0.1", "localhost") + "/chat/completions"

    played, _ = talk("openai", Raw("", 307, {"Location": elsewhere}), headers={"X-Gateway": "secret"})

    assert (played.status, "redirects to localhost" in played.reason) == ("error", True)
    assert not any("localhost" in request.headers["host"] for request in server.requests)


@pytest.mark.parametrize(
    ("provider", "model", "url"),
    [
        ("gemini", "gemini-2.5-pro", None),
        ("openai", "gemini-2.5-pro", PROVIDERS["gemini"].url),
        ("openai", "anthropic/claude-sonnet-4.5", "https://openrouter.ai/api/v1"),
        ("openai", "deepseek-chat", "https://api.deepseek.com"),
        ("openai-responses", "gpt-4o", "https://gateway.test/v1"),
        ("azure", "gpt-4o", None),
        ("bedrock", "anthropic.claude-sonnet-5", None),
        ("vertex", "claude-sonnet-4-5@20250929", None),
        ("foundry", "claude-sonnet-4-5", None),
    ],
)
def test_each_service_has_its_published_price(provider, model, url):
    assert cost(Endpoint(provider, model, base_url=url), Usage(1000, 10)) > 0


def test_one_hour_cache_writes_cost_more():
    endpoint = Endpoint("anthropic", "claude-sonnet-5")

    assert cost(endpoint, Usage(1000, 0, 0, 1000, 1000)) > cost(endpoint, Usage(1000, 0, 0, 1000))


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>a</think>b<think>c</think>d", "bd"),
        ("Said.<think>a</think>", "Said."),
        ("<think>Cut off", ""),
        ("Write <think> first. The code is 7.", "Write <think> first. The code is 7."),
        ("<think>a</think>The code is 7.</think>", "The code is 7."),
    ],
)
def test_only_thinking_is_taken_out_of_an_answer(text, answer):
    assert without_thinking(text) == answer


@pytest.mark.parametrize(
    ("provider", "sdk"),
    [("openai", "OpenAI"), ("anthropic", "Anthropic"), ("foundry", "AnthropicFoundry")],
)
def test_a_key_and_an_api_version_are_sent_as_the_makers_own_client_sends_them(talk, server, provider, sdk):
    talk(provider, "Done.", "Done.")
    make = getattr(importlib.import_module("openai" if provider == "openai" else "anthropic"), sdk)
    (ours,) = server.requests
    with make(api_key=KEY, base_url=server.base_url(provider)) as client:
        client.post(PROVIDERS[provider].dialect.path(ours.body), body=ours.body, cast_to=httpx2.Response)

    for name in ("authorization", "x-api-key", "api-key", "anthropic-version"):
        assert ours.headers.get(name) == server.requests[1].headers.get(name)


def test_geminis_own_api_gets_its_key_in_its_own_header_only(server):
    server.answers = [Raw({"candidates": [{"content": {"parts": [{"text": "Done."}]}, "finishReason": "STOP"}]})]
    endpoint = Endpoint("gemini", "small", KEY, server.base_url("gemini"))

    reply = Proxy(GeminiCli(), endpoint, PATIENCE).ask(
        {"model": "models/small", "contents": []}, Conversation(Briefing("", "Go.", ()), (), ())
    )

    headers = server.requests[0].headers
    assert (reply.text, headers["x-goog-api-key"], "authorization" in headers) == ("Done.", KEY, False)
