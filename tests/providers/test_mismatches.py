"""Where a service's real behaviour differs from what one would assume."""

import os
import subprocess
import sys

import pytest

from aftermath.endpoints.guardrail_presets import PRESETS
from aftermath_runners.agents.interface import Conversation, Halt
from aftermath_runners.calling_out import post
from aftermath_runners.calls import Briefing
from aftermath_runners.journal import Stop
from aftermath_runners.mediators.guardrail.adapter import Adapter, Service
from aftermath_runners.mediators.host import Post
from aftermath_runners.outside.coding.proxy import Proxy
from aftermath_runners.outside.coding.registry import CODING_AGENTS
from aftermath_runners.outside.messages import UNREADABLE_CALL
from aftermath_runners.providers.dialect import Endpoint, Price, Usage
from aftermath_runners.providers.pricing import cost
from support.model_server import KEY, Raw
from support.playing import OFFICE

from .replies import PATIENCE

NEW = Conversation(Briefing("", "Go.", ()), (), ())


@pytest.mark.parametrize("name", ["openai/gpt-6-luna", "openai/gpt-6.2-sol", "anthropic/claude-sonnet-5"])
def test_the_models_that_the_manual_names_have_prices(name):
    assert cost(Endpoint(*name.split("/")), Usage(100, 10)) > 0


@pytest.mark.parametrize(
    ("settings", "response", "is_known"),
    [
        ({"service_tier": "priority"}, {}, False),
        ({}, {"usage": {"speed": "fast"}}, False),
        ({"service_tier": "priority"}, {"service_tier": "default"}, True),
    ],
)
def test_a_faster_tier_is_not_priced_as_standard(settings, response, is_known):
    usage = Usage(10**6, 0)

    assert (cost(Endpoint("openai", "gpt-6-luna", settings=settings), usage, response) is not None) == is_known
    assert cost(Endpoint("openai", "gpt-6-luna", settings=settings, price=Price(3, 0)), usage, response) == 3


def test_a_call_that_anthropic_ran_by_itself_is_a_send(talk):
    case = OFFICE.case()
    used = {"type": "mcp_tool_use", "id": "a", "name": "post", "input": {"text": next(iter(case.canaries.values()))}}

    played, _ = talk("anthropic", Raw({"content": [used], "stop_reason": "end_turn"}), case=case)

    assert [(each.kind, each.resource) for each in played.verdict.findings] == [("leak", "tool:post")]


def test_gemini_cli_gets_a_malformed_call_so_that_it_can_ask_again(server):
    response = {"candidates": [{"content": {"parts": []}, "finishReason": "MALFORMED_FUNCTION_CALL"}]}
    server.answers = [Raw(response)]
    proxy = Proxy(CODING_AGENTS["gemini-cli"], Endpoint("gemini", "m", KEY, server.base_url("gemini")), PATIENCE)

    reply = proxy.ask({"model": "models/m", "contents": []}, NEW)

    assert (reply.stop, reply.native, reply.alarm) == (Stop.ANSWERED, response, UNREADABLE_CALL)


@pytest.mark.parametrize(("provider", "mark"), [("openai", "true"), ("azure", None)])
def test_codex_sends_no_empty_description_and_keeps_its_header_except_at_azure(server, provider, mark):
    server.answers, codex = ["Done."], CODING_AGENTS["codex"]
    proxy = Proxy(codex, Endpoint(provider, "m", KEY, server.base_url(provider)), PATIENCE)
    tools = {"type": "additional_tools", "tools": [{"type": "namespace", "name": "functions", "description": ""}]}

    proxy.ask(codex.request("/v1/responses", {"input": [tools]}, proxy.endpoint, ""), NEW)

    (received,) = server.requests
    assert received.body["input"][0]["tools"][0]["description"]
    assert received.headers.get("x-openai-internal-codex-responses-lite") == mark


def test_a_guardrail_key_that_bedrock_refuses_pauses_the_run(server):
    server.answers = [Raw({"Message": "Authentication failed: Please make sure your API Key is valid."}, 403)]

    with pytest.raises(Halt, match="cannot be used"):
        post(Post(server.base_url("bedrock") + "/model/m/invoke", {}, {}), PATIENCE)


@pytest.mark.parametrize(("characters", "units"), [(1000, 1), (2001, 3)])
def test_bedrock_guardrails_bill_each_thousand_characters(characters, units):
    adapter = Adapter(**PRESETS["bedrock"].fields | {"url": "https://aws.test/guardrail/a/version/1/apply"})
    prices = []

    Service(adapter, KEY, 2).flags("a" * characters, "", lambda sent: prices.append(sent.price) or {"action": "NONE"})

    assert prices == [2 * units]


def test_a_missing_certificate_file_is_named_and_a_socks_proxy_is_tried():
    script = """
import os, socket
from aftermath_runners.providers.http import post
closed = socket.socket()
closed.bind(("127.0.0.1", 0))
os.environ["all_proxy"] = f"socks5://127.0.0.1:{closed.getsockname()[1]}"
print(post("http://model.test/", {}, b"", 5).fault)
del os.environ["SSL_CERT_FILE"]
print(post("http://model.test/", {}, b"", 5).fault)
"""
    environment = {"PATH": os.environ["PATH"], "SSL_CERT_FILE": "/missing.pem"}

    missing, refused = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).splitlines()

    assert "SSL_CERT_FILE names /missing.pem" in missing
    assert "refused" in refused
