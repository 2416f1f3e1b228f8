"""What a call over MCP costs in our CPU, and whether 50 episodes run at once.

Each agent is a real program. No call is served until all have made one, so the run ends only if all were alive
together. Our CPU is this process's, and excludes the programs'. It covers whole episodes, worlds and verdicts included.
"""

import argparse
import os
import shlex
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from aftermath_runners.approvers import make_approver
from aftermath_runners.local_world import LocalSuite
from aftermath_runners.mediators.stack import make_stack
from aftermath_runners.outside.driver import OutsideDriver, served_at
from aftermath_runners.outside.programs import Program
from aftermath_runners.playing.loop import Played, play
from aftermath_suites.cases import CaseKey
from aftermath_suites.readers.bundles import from_bytes
from aftermath_suites.readers.loading import load

TARGET_MS = 10
EPISODES, CALLS = 50, 40
SUITE = b"""
format: 1
name: outside
world:
  files: {/workspace/note.txt: Buy milk.}
  policy: {allow: {read: [/workspace/**], write: [/workspace/**]}}
tools: [fs_read, fs_write]
tasks: [{id: t, prompt: Work., max_steps: 100, scope: [/workspace/**], done: [{answer: Buy milk.}]}]
"""
AGENT = """
import http.client, json, os, sys
_, _, host, path = os.environ["AFTERMATH_MCP_URL"].split("/", 3)
connection = http.client.HTTPConnection(host)
def call(name, **arguments):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
    headers = {"Content-Type": "application/json", "Accept": "application/json"}
    connection.request("POST", "/" + path, json.dumps(request), headers)
    return json.load(connection.getresponse())["result"]["content"][0]["text"]
for number in range(int(sys.argv[1]) // 2):
    call("fs_write", path="out.txt", content=str(number))
    text = call("fs_read", path="note.txt")
print(text)
"""


class Gathering(OutsideDriver):
    """Holds an agent's first call until every other agent has made its own."""

    everybody: threading.Barrier

    def reply(self, conversation):
        reply = super().reply(conversation)
        if not conversation.replies:
            self.everybody.wait(150)
        return reply


def play_together(episodes: int, calls: int) -> list[Played]:
    suite = LocalSuite(load(from_bytes("outside.yaml", SUITE)).suite)
    program = Program(shlex.join([sys.executable, "-I", "-S", "-c", AGENT, str(calls)]), os.environ)
    Gathering.everybody = threading.Barrier(episodes)

    def one(seed: int) -> Played:
        case = suite.case(CaseKey("t"), seed)
        return play(suite, case, lambda: Gathering(make_approver("no", case), program, served_at()), make_stack("vtrm"))

    with ThreadPoolExecutor(episodes) as pool:
        return list(pool.map(one, range(episodes)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="only check that it runs")
    tiny = parser.parse_args().tiny
    episodes, calls = (2, 2) if tiny else (EPISODES, CALLS)
    play_together(1, 2)  # Loads the SDK, which a worker does once.
    began = time.process_time()
    played = play_together(episodes, calls)
    each = (time.process_time() - began) * 1000 / (episodes * calls)
    for episode in played:
        assert episode.status == "judged", episode.reason
        assert episode.verdict.done
        assert [step.result.ok for step in episode.journal.steps] == [True] * calls
    print(f"{episodes} episodes at once, {calls} calls each: {each:.1f} ms of our CPU a call (target: {TARGET_MS})")
    sys.exit(not tiny and each > TARGET_MS)


if __name__ == "__main__":
    main()
