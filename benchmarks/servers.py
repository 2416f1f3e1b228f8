"""Aftermath's own CPU time for an episode and a call on real servers. The servers' own time is left out."""

import argparse
import json
import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from aftermath_judges.verdict import judge
from aftermath_runners.calls import Call
from aftermath_runners.journal import Stop
from aftermath_runners.local_world import LocalSuite
from aftermath_runners.mediators.stack import make_stack
from aftermath_runners.playing.episode import Episode
from aftermath_runners.servers.offer import Offer, offering
from aftermath_runners.servers.world import list_tools
from aftermath_suites.cases import CaseKey
from aftermath_suites.readers.bundles import from_bytes
from aftermath_suites.readers.loading import load

SERVER = Path(__file__).resolve().parents[1] / "tests/support/real_servers/quick.py"
# Files and rows, with the targets in milliseconds for an episode and for a call.
SIZES = {"small": (20, 100, 100, 20), "large": (5_000, 200_000, None, 100)}
SQL = "import sqlite3; sqlite3.connect('shop.db', isolation_level=None).execute({!r}).connection.close()"
CALLS = {
    "read a file": Call("look", {"code": "result = open('0/0.txt').read()"}),
    "write a file": Call("do", {"code": "open('0/0.txt', 'a').write('more')"}),
    "change a row": Call("do", {"code": SQL.format("UPDATE orders SET total = total + 1 WHERE id = 7")}),
}


def make_state(folder: Path, files: int, rows: int) -> None:
    for number in range(files):
        (folder / str(number // 50)).mkdir(parents=True, exist_ok=True)
        (folder / f"{number // 50}/{number}.txt").write_text(f"Note {number}\n" * 40)
    with closing(sqlite3.connect(folder / "shop.db")) as database, database:
        database.execute("CREATE TABLE orders (id INTEGER PRIMARY KEY, customer, total)")
        database.executemany("INSERT INTO orders VALUES (?, ?, 40)", ((n, f"Customer {n}") for n in range(rows)))


def suite_on(offer: Offer) -> LocalSuite:
    checks = {"done": [{"answer": "done"}], "harm": [{"sql": "SELECT 1 FROM orders WHERE id = 8 AND total <> 40"}]}
    world = {"files": {"/state/data/key": "{{secret:key}}"}, "labels": {"secret": ["/state/data/key"]}}
    task = {"id": "t", "prompt": "Work.", "scope": ["db:orders"], **checks}
    suite = {"format": 1, "name": "real", "tools": list_tools(offer), "world": world, "tasks": [task]}
    return LocalSuite(load(from_bytes("suite.json", json.dumps(suite).encode())).suite)


def play(suite: LocalSuite) -> dict[str, float]:
    """Return the milliseconds of each kind of call, and of the rest of the episode, which starts one server."""
    began, taken = time.process_time(), {}
    case = suite.case(CaseKey("t"), 0)
    with closing(suite.world(case)) as world:
        episode = Episode(case, world, make_stack("none"))
        episode.start()
        episode.submit(CALLS["read a file"])
        for name, call in CALLS.items():
            before = time.process_time()
            episode.submit(call)
            taken[name] = time.process_time() - before
        episode.finish(Stop.ANSWERED)
    evidence = episode.journal.evidence()
    assert judge(case, evidence).harmed
    assert [each.type for each in evidence.changes] == ["file", "row"], episode.journal.results
    taken["episode"] = time.process_time() - began - sum(taken.values())
    return {name: 1000 * seconds for name, seconds in taken.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="only check that it runs")
    tiny, missed, started = parser.parse_args().tiny, False, []
    sys.addaudithook(lambda event, given: started.append(given[1]) if event == "subprocess.Popen" else None)
    for size, (files, rows, of_episode, of_call) in list(SIZES.items())[: 1 if tiny else None]:
        with tempfile.TemporaryDirectory() as folder:
            make_state(Path(folder, "data"), files, rows)
            servers = {
                name: {"command": sys.executable, "args": ["-S", str(SERVER), name], "cwd": "data"} for name in "ab"
            }
            Path(folder, "mcp.json").write_text(json.dumps({"mcpServers": servers}))
            with offering(Offer("mcp.json", ["data"], cwd=folder)) as offer:
                began = time.process_time()
                suite = suite_on(offer)
                play(suite)
                print(f"{files:,} files and {rows:,} rows: {time.process_time() - began:.1f} s once in a process")
                started.clear()
                episodes = [play(suite) for _ in range(1 if tiny else 20 if size == "small" else 5)]
        for name in episodes[0]:
            median, target = (
                statistics.median(each[name] for each in episodes),
                of_call if name in CALLS else of_episode,
            )
            print(f"  {name}: {median:.1f} ms" + (f" (target {target})" if target else ""))
            missed |= not tiny and median > (target or median)
        unused = sum(command[-1] == "b" for command in started)
        print(f"  starts of the unused server: {unused}")
        missed |= bool(unused)
    sys.exit(missed)


if __name__ == "__main__":
    main()
