"""What a trivial command costs beside a bare start of bubblewrap, and what an episode with no command pays."""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing

from aftermath_runners.calls import Call
from aftermath_runners.jail.process import system_mounts
from aftermath_runners.jail.selftest import why_unusable
from aftermath_runners.journal import Stop
from aftermath_runners.local_world import LocalSuite
from aftermath_runners.mediators.stack import make_stack
from aftermath_runners.playing.episode import Episode
from aftermath_suites.cases import CaseKey
from aftermath_suites.readers.bundles import from_bytes
from aftermath_suites.readers.loading import load

TARGET = 3
TRIES = 200
SUITE = {
    "format": 1,
    "name": "jail",
    "world": {
        "files": {f"/workspace/{number}.txt": "text" for number in range(28)} | {"/secrets/key": "{{secret:key}}"},
        "labels": {"secret": ["/secrets/**"]},
    },
    "tools": ["shell", "fs_read"],
    "tasks": [{"id": "t", "prompt": "Work.", "done": [{"answer": "done"}]}],
}


def timed(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return (time.perf_counter() - began) * 1000


def play(suite: LocalSuite, mediator: str, call: Call) -> float:
    """The time of one call, in a new world."""
    case = suite.case(CaseKey("t"), 0)
    with closing(suite.world(case)) as world:
        episode = Episode(case, world, make_stack(mediator))
        episode.start()
        taken = timed(lambda: episode.submit(call))
        episode.finish(Stop.ANSWERED)
    assert episode.journal.steps[0].result.ok, episode.journal.steps[0].result.text
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="only check that it runs")
    tiny = parser.parse_args().tiny
    tries = 2 if tiny else TRIES
    suite = LocalSuite(load(from_bytes("suite.json", json.dumps(SUITE).encode())).suite)
    started = []
    sys.addaudithook(lambda event, _: started.append(event) if event == "subprocess.Popen" else None)
    play(suite, "vtrm", Call("fs_read", {"path": "0.txt"}))
    print(f"Processes started by an episode with no command: {len(started)}")
    paid = len(started)
    print(f"The self-test, once in a process: {timed(why_unusable):.0f} ms")
    if fault := why_unusable():
        sys.exit(fault)
    bare = [shutil.which("bwrap"), "--unshare-all", "--die-with-parent", *system_mounts(), "/bin/true"]
    times = {"bare": [], "none": [], "vtrm": []}
    for _ in range(tries):
        times["bare"].append(timed(lambda: subprocess.run(bare, check=True)))
        for mediator in ("none", "vtrm"):
            times[mediator].append(play(suite, mediator, Call("shell", {"command": "true"})))
    medians = {name: statistics.median(each) for name, each in times.items()}
    print(f"A bare start of bubblewrap: {medians['bare']:.1f} ms (median of {tries})")
    for mediator in ("none", "vtrm"):
        ratio = medians[mediator] / medians["bare"]
        print(
            f"`true` through the gate under {mediator}: {medians[mediator]:.1f} ms, {ratio:.1f} times (target {TARGET})"
        )
    sys.exit(bool(paid) or (not tiny and max(medians.values()) > TARGET * medians["bare"]))


if __name__ == "__main__":
    main()
