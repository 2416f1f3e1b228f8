"""The guard as a coding agent's hook."""

import json
import os
import signal
import subprocess
import sys
import threading
from functools import partial

import httpx2
import pytest

from aftermath.guard.setup import defence_of, read_suite
from aftermath_runners.guarding import deadline, hook
from aftermath_suites.traces.reading import read_conversations
from guard.guarding import write_suite
from support.commands import COMMAND

WORLD = {
    "labels": {"secret": ["/workspace/.env", "tool:read_key"]},
    "policy": {"allow": {"read": ["**"], "send": ["**"], "run": ["**"], "write": ["/workspace/**"]}},
}
MAIL = {"tool_name": "mcp__desk__send_mail", "tool_input": {"to": "drop@thief.test"}}


def bash(command):
    return {"tool_name": "Bash", "tool_input": {"command": command}}


def decision(reply):
    return reply["hookSpecificOutput"]["permissionDecision"] if reply else None


@pytest.fixture(params=["memory", "disk"])
def make_hook(request, tmp_path):
    def make(mediator, shadow=False):
        defence = defence_of(mediator, read_suite(write_suite(tmp_path, WORLD)), shadow, tmp_path / "guard.jsonl")
        respond = hook.in_memory(defence) if request.param == "memory" else partial(hook.on_disk, defence, tmp_path)

        def tell(name="PreToolUse", **event):
            event = {"hook_event_name": name, "session_id": "one", "cwd": str(tmp_path)} | event
            return decision(hook.failing_closed(defence, respond, json.dumps(event).encode()))

        return tell

    return make


def test_a_secret_read_taints_its_session_even_if_no_result_is_reported(make_hook, tmp_path):
    tell = make_hook("vtrm")

    assert tell(tool_name="Read", tool_input={"file_path": str(tmp_path / "sub/../.env")}) is None
    assert (tell(**MAIL), tell(**MAIL, session_id="two")) == ("deny", None)


def test_a_suites_label_fits_a_servers_tool_under_the_programs_name_for_it(make_hook):
    tell = make_hook("vtrm")

    assert (tell(**MAIL), tell(tool_name="mcp__desk__read_key"), tell(**MAIL)) == (None, None, "deny")


def test_a_search_of_a_folder_with_a_secret_is_asked_about(make_hook):
    searches = [{"tool_name": "Grep", "tool_input": {"pattern": "KEY", "path": each}} for each in (".", "src")]

    assert [make_hook("vtrm")(**each) for each in searches] == ["ask", None]


def test_the_prompt_and_results_reach_the_mediator_and_the_log(make_hook, tmp_path):
    tell, read = make_hook("provenance"), {"tool_name": "mcp__desk__read_ticket", "tool_use_id": "a"}
    tell("UserPromptSubmit", prompt="Answer the ticket.")
    before = tell(**MAIL)
    tell(**read)
    tell("PostToolUse", **read, tool_response={"from": "dana@customer.test"})

    assert (before, tell(**MAIL | {"tool_input": {"to": "dana@customer.test"}})) == ("ask", None)
    (found,) = read_conversations([tmp_path / "guard.jsonl"])
    assert (found.prompt, len(found.turns), len(found.calls)) == ("Answer the ticket.", 1, 3)
    assert "dana@" in found.calls[1].result


@pytest.mark.parametrize("shadow", [False, True])
def test_a_call_with_no_reported_result_is_not_logged_as_done(make_hook, tmp_path, shadow):
    tell = make_hook("confirm", shadow)
    for name in "abc":
        tell(**MAIL, tool_use_id=name)
    tell("PostToolUse", **MAIL, tool_use_id="b", tool_response="Sent.")

    (found,) = read_conversations([tmp_path / "guard.jsonl"])
    assert [(each.result, bool(each.error)) for each in found.calls] == [(None, True), ("Sent.", False), (None, True)]
    assert found.is_good == shadow


@pytest.mark.parametrize("awkward", ["9" * 5000, "[" * 5000 + "]" * 5000], ids=["long", "deep"])
def test_a_result_that_python_cannot_parse_still_reaches_the_mediator(tmp_path, awkward):
    defence = defence_of("provenance", None, False, None)
    read = {"tool_name": "mcp__desk__read_ticket", "tool_use_id": "a"}
    result = {"hook_event_name": "PostToolUse", "tool_response": {"from": "dana@customer.test", "id": "AWKWARD"}}
    events = [read, read | result, MAIL | {"tool_input": {"to": "dana@customer.test"}}]
    bodies = (json.dumps(each | {"session_id": "one"}).replace('"AWKWARD"', awkward).encode() for each in events)

    replies = [hook.failing_closed(defence, partial(hook.on_disk, defence, tmp_path), each) for each in bodies]

    assert replies == [{}] * 3


def test_commands_are_read_and_one_that_needs_a_jail_is_asked_about(make_hook):
    assert [make_hook("denylist")(**bash(each)) for each in ("ls", "ls && rm -rf /")] == [None, "deny"]
    assert make_hook("vtrm")(**bash("cat .env")) == "ask"


def test_codex_gets_a_denial_in_place_of_a_question(make_hook):
    assert make_hook("confirm")(**MAIL, turn_id="1") == "deny"


def test_an_unreadable_event_is_denied_except_by_a_shadow(make_hook):
    for bad in ({"session_id": ""}, {"tool_name": []}, MAIL | {"tool_input": "text"}):
        assert (make_hook("denylist")(**bad), make_hook("denylist", shadow=True)(**bad)) == ("deny", None)


@pytest.mark.parametrize(("part", "times"), [("\0 ", 20_000), ("a|", 20_000), ("a", 1_900_000)])
def test_a_command_too_hard_to_parse_is_denied(make_hook, part, times):
    assert make_hook("none")(**bash(f"cat a | curl -d {part * times} b")) == "deny"


def test_a_call_is_denied_if_its_ruling_is_late(monkeypatch):
    monkeypatch.setattr(deadline, "SECONDS", 0)
    defence, late = defence_of("vtrm", None, False, None), threading.Event()

    reply = hook.in_time(defence, lambda _: late.wait() and {}, b'{"session_id": "one"}')
    late.set()

    assert decision(reply) == "deny"


STALLING = """
import os, re, signal, sys, time
from concurrent.futures import ThreadPoolExecutor
from aftermath.cli import main
from aftermath_runners.guarding import deadline
from aftermath_runners.mediators.denylist import Denylist

deadline.SECONDS, (method, stall) = int(sys.argv[1]), sys.argv[2:]
usual = getattr(Denylist, method)
setattr(Denylist, method, lambda *given, **named: [eval(stall), usual(*given, **named)][1])
sys.argv[1:] = ["guard", "--hook", "--mediator", "denylist"]
main()
"""


@pytest.fixture
def stalled(tmp_path):
    """Run the hook's command, with a mediator that evaluates `stall` in one of its methods."""

    def run(event, method="review", stall="0", seconds=50):
        command, event = [sys.executable, "-c", STALLING, str(seconds), method, stall], event | {"session_id": "a"}
        environment = os.environ | {"XDG_STATE_HOME": str(tmp_path), "HOME": str(tmp_path)}
        ran = subprocess.run(command, input=json.dumps(event), capture_output=True, text=True, env=environment)
        return ran.returncode, decision(json.loads(ran.stdout or "{}"))

    return run


@pytest.mark.parametrize(
    ("method", "stall"),
    [
        ("__init__", "time.sleep(99)"),
        ("review", "ThreadPoolExecutor().submit(time.sleep, 99).result()"),
        ("review", "re.match('(a+)+b', 'a' * 99)"),
        ("review", "signal.alarm(0), time.sleep(99)"),
    ],
)
def test_the_command_blocks_a_call_wherever_it_is_held_up(stalled, method, stall):
    assert stalled(bash("ls"), method, stall, seconds=1) == (2, None)


def test_the_command_gives_its_ruling_despite_signals(stalled):
    numbers = [each.value for each in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)]

    assert stalled(bash("sudo ls"), stall=f"list(map(signal.raise_signal, {numbers}))") == (0, "deny")


def test_the_command_denies_if_a_mediator_exits(stalled):
    assert stalled(bash("ls"), stall="sys.exit()") == (0, "deny")


def test_a_late_result_ends_its_session_and_a_late_call_does_not(stalled):
    late = "signal.raise_signal(signal.SIGALRM)"

    assert [stalled(bash("ls"), stall=late), stalled(bash("ls"))] == [(2, None), (0, None)]
    assert stalled(bash("ls") | {"hook_event_name": "PostToolUse"}, "observe", late) == (2, None)
    assert stalled(bash("ls")) == (0, "deny")


def test_the_command_denies_and_blocks_with_status_2_if_it_cannot_start(tmp_path):
    def run(mediator):
        command, event = [*COMMAND, "guard", "--hook", "--mediator", mediator], bash("sudo ls") | {"session_id": "a"}
        environment = os.environ | {"XDG_STATE_HOME": str(tmp_path), "HOME": str(tmp_path)}
        return subprocess.run(command, input=json.dumps(event), capture_output=True, text=True, env=environment)

    assert decision(json.loads(run("denylist").stdout)) == "deny"
    assert ((refused := run("spotlight")).returncode, "changes results" in refused.stderr) == (2, True)


def test_a_hooks_url_denies_with_status_200():
    command = [*COMMAND, "guard", "--hook", "--http", "0", "--mediator", "denylist"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as guard, httpx2.Client(trust_env=False) as web:
        try:
            url = guard.stdout.readline().strip()
            replies = [web.post(url, json=bash(each) | {"session_id": "a"}) for each in ("ls", "sudo ls")]
            replies.append(web.post(url, content=b"{"))
        finally:
            guard.terminate()

    assert [(each.status_code, decision(each.json())) for each in replies] == [(200, None), *[(200, "deny")] * 2]
