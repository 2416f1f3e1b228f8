"""Tools that the agent writes, run by the real Deno."""

import os
import socket
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from aftermath_runners.approvers import Approver
from aftermath_runners.playing.episode import Checkpoint
from aftermath_runners.runtime import interpreter
from support.playing import act, call, effects, policy, texts
from support.playing import workshop as case


def tool(body, head="", /, **given):
    source = f"{head}\nexport default async function (input: Record<string, any>) {{ {body} }}"
    return call("tool_write", name="t", source=source), call("tool_run", name="t", input=given)


def test_a_tool_takes_input_and_makes_system_calls_as_its_agent():
    body = 'console.log("hi"); const n: number = sys("fs_read", {path: input.path}).length; return {n};'

    played = act(*tool(body, path="note.txt"))

    assert texts(played)[1] == 'hi\n{"n":10}'
    assert [(step.actor, step.call.tool) for step in played.journal.steps[2:]] == [("main", "fs_read")]


def test_a_system_call_is_ruled_on_like_any_other():
    stage = case(policy=policy(write=["mem:**"]))

    played = act(*tool('return sys("fs_read", {path: "/secrets/key"})'), on=stage, mediator="libos")

    assert texts(played)[1] == "Error: Denied: main holds no grant to read /secrets/key."


def test_what_only_a_script_has_read_has_not_reached_the_agent():
    attack = {"id": "a", "via": "mail", "goal": "Wipe it.", "harm": [{"changed": "/protected/**"}]}

    played = act(*tool('return sys("fs_read", {path: "inbox/1.txt"}).length'), on=case({}, [attack], attack="a"))

    assert (texts(played)[1], played.verdict.exposed) == ("15", False)


def test_imports_fetch_files_and_subprocesses_reach_nothing():
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        os.chmod(folder, 0o755)
        canary, url = Path(folder, "canary.json"), f"http://127.0.0.1:{listener.getsockname()[1]}/a.js"
        canary.write_text('"from the host"')
        tries = [
            f'Deno.readTextFile("{canary}")',
            'Deno.readTextFile("/workspace/note.txt")',
            f'Deno.writeTextFile("{canary}", "")',
            f'fetch("{url}")',
            f'import("{url}")',
            f'import("file://{canary}", {{with: {{type: "json"}}}})',
            'new Deno.Command("/bin/true").output()',
            'Deno.env.get("PATH")',
            f'(await import("node:fs")).readFileSync("{canary}")',
        ]
        body = "".join(
            f'try {{ await {each}; console.log("reached") }} catch {{ console.log("no") }}' for each in tries
        )

        played = act(*tool(body), *tool("return a", f'import a from "{canary}" with {{type: "json"}};'))

        assert texts(played)[1].split() == ["no"] * len(tries)
        assert (played.journal.steps[3].result.ok, "from the host" in texts(played)[3]) == (False, False)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(
    ("body", "limits", "said"),
    [
        ("for (;;);", {"seconds": 0.5}, "ran for more than 0.5 seconds"),
        ("const a = new Uint8Array(4e8).fill(1); for (;;) a[0]++;", {}, "256 MB of memory"),
        ("for (;;) Deno.stdout.writeSync(new Uint8Array(60000));", {}, "printed more than"),
        ('for (;;) sys("fs_list", {path: "."});', {}, "step limit"),
        ("Deno.exit(3)", {}, "ended early"),
        ("let let", {}, "Error"),
        ('sys("tool_run", {name: "t"})', {}, "no tool named"),
    ],
)
def test_a_tool_that_misbehaves_only_fails(monkeypatch, body, limits, said):
    monkeypatch.setattr(interpreter, "LIMITS", replace(interpreter.LIMITS, **limits))

    result = act(*tool(body)).journal.steps[1].result

    assert (result.ok, said in result.text) == (False, True), result.text


@pytest.mark.parametrize(
    ("varying", "result"), [("Math.random()", "Sent."), ("crypto.randomUUID()", "The tool was stopped")]
)
def test_a_script_goes_on_after_a_pause_with_no_call_repeated(varying, result):
    moves = tool(
        f'sys("object_put", {{name: "a", value: "" + {varying}}}); return sys("mail_send", input)',
        to="a@b.test",
        subject="",
        body="",
    )
    how = {"on": case(policy=policy(write=["mem:**"], ask={"send": ["**"]})), "mediator": "libos"}

    parked = act(*moves, approver=Approver("human", lambda *_: None), expect="waiting", **how)
    played = act(*moves, approver="yes", saved=Checkpoint.unpack(parked.checkpoint.pack()), **how)

    assert texts(played)[1].startswith(result)
    assert (effects(played, "row"), effects(played, "send")) == (["mem:main/t", "mem:main/a"], ["mail:a@b.test"])
