"""`aftermath guard` as a process, with real clients."""

import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

from aftermath_runners.servers.client import connect
from aftermath_runners.servers.config import Server
from guard.guarding import (
    DESK,
    LEAK,
    READ_KEY,
    READ_TICKET,
    REPLY,
    calling,
    request,
    sent,
    started,
    text_of,
    write_suite,
)
from support.commands import COMMAND
from support.real_servers import write_config

CLOSE = "close_ticket", {"sql": "7"}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guard")
    with started(folder, "--mediator", "vtrm", "--http", "0") as guard:
        yield guard.stdout.readline().strip(), folder


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_sdks_client_gets_results_questions_and_denials(transport, served, tmp_path):
    url, folder = served if transport == "http" else (None, tmp_path)
    options = ["--servers", write_config(tmp_path, {"desk": DESK}), "--suite", write_suite(tmp_path)]
    arguments = [*COMMAND[1:], "guard", *options, "--mediator", "vtrm"]
    answers = [
        ElicitResult(action="decline"),
        *(ElicitResult(action="accept", content={"allow": e}) for e in (False, True)),
    ]
    questions, before = [], len(sent(folder))

    async def person(context, params):
        questions.append(params.message)
        return answers.pop(0)

    async def work():
        server = url or StdioServerParameters(command=sys.executable, args=arguments, cwd=tmp_path)
        async with Client(server, elicitation_callback=person) as client:
            listed = await client.list_tools()
            return listed.tools, [await client.call_tool(*call) for call in (CLOSE, CLOSE, CLOSE, READ_KEY, LEAK)]

    tools, results = asyncio.run(work())

    assert [tool.name for tool in tools] == ["read_ticket", "read_key", "send_mail", "close_ticket"]
    assert [each.is_error for each in results] == [True, True, False, False, True]
    assert results[-1].content[0].text.startswith("Denied: Secret data has been read")
    assert 'Allow close_ticket with these arguments?\n{"sql": "7"}' in questions[0]
    assert sent(folder)[before:] == [CLOSE[1]]


def test_fifty_conversations_at_once_share_no_state(served):
    (url, folder), together = served, Barrier(50)

    def converse(number):
        client = connect(Server("guard", url=url))
        client.call(*(READ_KEY if number % 2 else READ_TICKET))
        together.wait(60)
        refused = client.call("send_mail", {"to": "dana@customer.test", "body": f"Mail {number}"})["isError"]
        client.close()
        return refused

    with ThreadPoolExecutor(50) as pool:
        assert list(pool.map(converse, range(50))) == [bool(number % 2) for number in range(50)]
    assert {each.get("body") for each in sent(folder)} - {None} == {f"Mail {number}" for number in range(0, 50, 2)}


def test_a_named_conversation_outlasts_its_sessions(served):
    def once(name, call):
        client = connect(Server("guard", url=f"{served[0]}/{name}"))
        result = client.call(*call)
        client.close()
        return result["content"][0]["text"]

    once("first", READ_KEY)

    assert once("first", CLOSE).startswith("Denied: Secret data")
    assert once("second", CLOSE) == "Denied: The policy asks for approval to call close_ticket. Approval was not given."


def test_requests_that_belong_to_no_conversation_reach_no_server(served):
    url, folder = served
    before = sent(folder)
    with httpx2.Client(trust_env=False) as web:
        assert "name the conversation" in web.post(url, json=calling(REPLY)).json()["error"]["message"]
        unknown = web.post(url, json=calling(REPLY), headers={"Mcp-Session-Id": "from-before-a-restart"})
        assert "no longer knows" in text_of(unknown.json())
        assert web.post(f"{url}/a", json=calling(REPLY), headers={"Origin": "https://page.test"}).status_code == 403
        assert web.post(url, content=b"{").status_code == 400
    assert sent(folder) == before


def test_a_shadow_on_stdio_loads_no_django_and_survives_bad_lines(tmp_path):
    python = (sys.executable, "-X", "importtime", *COMMAND[1:])
    lines = ["{", "[1]", json.dumps(request("server/discover", {})), json.dumps(calling(LEAK, 2))]
    options = "--shadow", "--log", "guard.jsonl", "--mediator", "confirm"
    with started(tmp_path, *options, python=python, stderr=subprocess.PIPE) as guard:
        out, imported = guard.communicate("\n".join(lines) + "\n", 120)

    *errors, response = map(json.loads, out.splitlines())
    assert [each["error"]["code"] for each in errors] == [-32700, -32600, -32601]
    assert (text_of(response), sent(tmp_path), guard.returncode) == ("Done", [LEAK[1]], 0)
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in imported.splitlines()}
    assert "aftermath_runners" in packages
    assert not packages & {"django", "celery", "kombu", "psycopg", "deno", "mcp", "numpy"}


@pytest.mark.parametrize(
    ("options", "servers", "said"),
    [
        (["--mediator", "monitor:model=openai/small"], None, "needs the user's prompt"),
        (["--mediator", "vtrm"], {"gone": {"command": "/no/such/server"}}, "the server gone could not start"),
    ],
)
def test_a_guard_that_cannot_work_does_not_start(tmp_path, options, servers, said, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://model.test/v1")
    with started(tmp_path, *options, servers=servers, stderr=subprocess.PIPE) as guard:
        out, errors = guard.communicate(timeout=120)

    assert (guard.returncode, out) == (2, "")
    assert said in errors
