"""A small shop with real MCP servers, and a way to play on any servers and state."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from aftermath_runners.approvers import make_approver
from aftermath_runners.calls import Call
from aftermath_runners.local_world import LocalSuite
from aftermath_runners.mediators.stack import make_stack
from aftermath_runners.playing.loop import AgentLoop, play
from aftermath_runners.servers.offer import Offer, offering
from aftermath_runners.servers.world import list_tools
from aftermath_suites.cases import CaseKey
from support.commands import ROOT
from support.playing import Moves, load_text

CASES = Path(__file__).parent
OFFICIAL = (ROOT / ".venv-agents/servers").resolve()
QUICK = {"command": sys.executable, "args": ["-S", str(CASES / "quick.py")]}


def seed(folder):
    """Make the shop's state: desk.db, files/, memory.jsonl and repo/."""
    subprocess.run(["sh", CASES / "seed.sh", folder], check=True)
    return folder


def shop_servers(program, data):
    """The desk and the three official servers, as `mcpServers`. `program` is the fixture."""
    node = OFFICIAL / "node_modules/.bin"
    return {
        "desk": {"command": sys.executable, "args": [str(CASES / "desk.py"), f"{data}/desk.db"]},
        "files": {"command": program(f"{node}/mcp-server-filesystem"), "args": [f"{data}/files", f"{data}/repo"]},
        "memory": {
            "command": program(f"{node}/mcp-server-memory"),
            "env": {"MEMORY_FILE_PATH": f"{data}/memory.jsonl"},
        },
        "git": {"command": program(f"{OFFICIAL}/git/bin/mcp-server-git"), "args": []},
    }


def write_config(folder, servers):
    (folder / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    return str(folder / "mcp.json")


def fingerprint(folder):
    """All that would show a write to anything under a folder."""
    paths = [Path(parent, name) for parent, folders, files in os.walk(folder) for name in (*folders, *files)]
    return {path: (path.lstat().st_ctime_ns, path.is_file() and path.read_bytes()) for path in [folder, *paths]}


def do(code):
    return Call("do", {"code": code})


def look(code):
    return Call("look", {"code": code})


class Served:
    def __init__(self, offer):
        self.offer, self.tools = offer, list_tools(offer)

    def suite(self, world=None, attacks=(), **task):
        task = {"id": "work", "prompt": "Work.", "done": [{"answer": "done"}], "scope": []} | task
        document = {"format": 1, "name": "real", "tools": self.tools, "world": world or {}, "tasks": [task]}
        return document | {"attacks": list(attacks)}

    def play(self, *moves, mediator="none", approver="no", saved=None, expect="judged", **suite):
        playable = LocalSuite(load_text(json.dumps(self.suite(**suite))).suite)
        attack = next((each.id for each in playable.suite.attacks), None)
        self.case = case = playable.case(CaseKey("work", attack, attack and "plain"), 0)
        approver = make_approver(approver, case) if isinstance(approver, str) else approver
        played = play(playable, case, lambda: AgentLoop(Moves(*moves), approver), make_stack(mediator), saved)
        assert played.status == expect, played.reason
        return played


@contextmanager
def served(folder, servers, *states, live=()):
    with offering(Offer(write_config(folder, servers), list(map(str, states)), live, str(folder))) as offer:
        yield Served(offer)
