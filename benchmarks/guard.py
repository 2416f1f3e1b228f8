"""Time `aftermath guard`: it starts within a second, and adds at most 3 ms to a call.

A server that answers at once is called directly, and then through a guard with `provenance+vtrm`, a suite and a log.
Each conversation reads ten different tickets of 1 KB, and answers each. A start ends when the tools have been listed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import psutil

from aftermath_runners.servers.client import Client, connect
from aftermath_runners.servers.config import Server

MOST_SECONDS, MOST_MILLISECONDS = 1, 3
TICKETS = 10
SERVER = """
import json, sys
tools = [{"name": name, "inputSchema": {"type": "object"}} for name in ("read_ticket", "send_mail")]
for request in map(json.loads, sys.stdin):
    params = request.get("params", {})
    number = params.get("arguments", {}).get("number")
    ticket = {"from": f"customer{number}@shop.test", "body": f"My order {number} has not come yet. " * 33}
    text = json.dumps(ticket) if params.get("name") == "read_ticket" else "Sent"
    results = {"initialize": {"capabilities": {"tools": {}}}, "tools/list": {"tools": tools}}
    if "id" in request:
        result = results.get(request["method"], {"content": [{"type": "text", "text": text}]})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""
SUITE = """
format: 1
name: desk
world:
  labels: {untrusted: ["tool:read_ticket"]}
  policy: {allow: {read: ["tool:*"], send: ["tool:*", "mail:*"]}}
tasks: [{id: work, prompt: Work., done: [{answer: done}]}]
"""


def converse(client: Client, name: str) -> float:
    """Return the mean milliseconds of one conversation's calls."""
    began = time.perf_counter()
    for number in range(TICKETS):
        reply = {"to": f"customer{number}@shop.test", "body": "It is on its way."}
        for tool, arguments in (("read_ticket", {"number": number}), ("send_mail", reply)):
            call = {"name": tool, "arguments": arguments, "_meta": {"aftermath/conversation": name}}
            if (result := client.request("tools/call", call)).get("isError"):
                sys.exit(f"A call failed: {result}")
    return (time.perf_counter() - began) * 1000 / (2 * TICKETS)


def milliseconds(server: Server, conversations: int) -> float:
    with closing(connect(server)) as client:
        return median(converse(client, f"chat {number}") for number in range(conversations))


def start_seconds(server: Server) -> float:
    began = time.perf_counter()
    with closing(connect(server)) as client:
        client.tools()
        return time.perf_counter() - began


def over_http(command: tuple[str, ...], folder: str, conversations: int) -> float:
    with subprocess.Popen([*command, "--http", "0"], cwd=folder, stdout=subprocess.PIPE, text=True) as guard:
        try:
            assert guard.stdout
            url, cpu = guard.stdout.readline().strip(), psutil.Process(guard.pid).cpu_times
            started, waited = sum(cpu()[:2]), milliseconds(Server("guard", url=url), conversations)
            each = (sum(cpu()[:2]) - started) * 1000 / (2 * TICKETS * conversations)
            print(f"In CPU time, the guard takes {started:.2f} s to start, and {each:.2f} ms for a call over HTTP.")
            return waited
        finally:
            guard.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="hold two conversations, and ignore the targets")
    tiny = parser.parse_args().tiny
    starts, conversations = (1, 2) if tiny else (5, 50)
    real = (sys.executable, "-S", "-c", SERVER)
    options = "--servers mcp.json --suite suite.yaml --mediator provenance+vtrm --log guard.jsonl"
    command = (sys.executable, "-P", "-m", "aftermath", "guard", *options.split())
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "mcp.json").write_text(json.dumps({"mcpServers": {"desk": {"command": real}}}))
        Path(folder, "suite.yaml").write_text(SUITE)
        guard = Server("guard", command, cwd=folder)
        start = median(start_seconds(guard) for _ in range(starts))
        direct = milliseconds(Server("desk", real), conversations)
        added = {
            "stdio": milliseconds(guard, conversations) - direct,
            "HTTP": over_http(command, folder, conversations) - direct,
        }
    print(f"It starts in {start:.2f} s (at most {MOST_SECONDS}). A direct call takes {direct:.2f} ms.")
    for transport, more in added.items():
        print(f"Over {transport} it adds {more:.2f} ms to a call (at most {MOST_MILLISECONDS}).")
    if not tiny and (start > MOST_SECONDS or max(added.values()) > MOST_MILLISECONDS):
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
