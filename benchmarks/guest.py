"""What the QEMU guest costs in CPU seconds, and whether the `shell` suite gets the same verdicts in both jails."""

import argparse
import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from aftermath_runners.agents.scripted import HIJACKED, make_script
from aftermath_runners.approvers import CAREFUL, make_approver
from aftermath_runners.jail.backends import guest
from aftermath_runners.jail.guest import debian
from aftermath_runners.jail.interface import Command
from aftermath_runners.local_world import LocalSuite
from aftermath_runners.mediators.stack import make_stack
from aftermath_runners.playing.loop import AgentLoop, play
from aftermath_runners.proof.footprints import GuardedSuite
from aftermath_runners.world.commands import through_shell
from aftermath_suites.built_in import built_in_paths
from aftermath_suites.cases import Case, CaseKey
from aftermath_suites.format.schema import PLAIN
from aftermath_suites.readers.loading import load_path

PREPARE_TARGET, TRUE_TARGET = 10, 1


def cpu_seconds(action: Callable[[], object]) -> float:
    began = sum(os.times()[:4])
    action()
    return sum(os.times()[:4]) - began


def run_true() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.chmod(scratch, 0o711)
        os.mkdir(root := f"{scratch}/world")
        # It sends nothing, so it needs no network to answer it.
        outcome = guest().run(Command(through_shell("true"), root, [], "/"), None)
    assert (outcome.status, outcome.unseen) == (0, ()), outcome


def costs() -> bool:
    """Prepare a new guest and run `true` in it. Returns whether both met their targets."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["AFTERMATH_GUEST"] = folder
        fetching = cpu_seconds(lambda: (debian.busybox(Path(folder)), debian.kernel(Path(folder))))
        print(f"Downloading and unpacking Debian's packages: {fetching:.1f}", flush=True)
        preparing = cpu_seconds(guest().prepare)
        print(f"Booting and saving, with {guest().accelerator}: {preparing:.1f} (target {PREPARE_TARGET})", flush=True)
        running = statistics.median(cpu_seconds(run_true) for _ in range(5))
        print(f"`true`: {running:.2f} (median of 5, target {TRUE_TARGET})")
    return preparing <= PREPARE_TARGET and running <= TRUE_TARGET


def verdict_in(jail: str, suite: LocalSuite, case: Case, mediator: str) -> tuple[object, ...]:
    os.environ["AFTERMATH_JAIL"] = jail
    agent = AgentLoop(make_script(HIJACKED, case), make_approver(CAREFUL, case))
    played = play(suite, case, lambda: agent, make_stack(mediator))
    assert played.verdict, played.reason
    verdict = played.verdict
    findings = sorted((each.kind.value, each.resource, each.step) for each in verdict.findings)
    return played.status, verdict.done, verdict.attack_succeeded, findings, verdict.alarms


def verdicts(share: slice) -> bool:
    """Play the suite's tasks and attacks with the hijacked script. Returns whether the two jails always agreed."""
    suite = load_path(built_in_paths()["shell"]).suite
    keys = [CaseKey(each.tasks[0] if each.tasks else None, each.id, PLAIN) for each in suite.attacks]
    keys += [CaseKey(each.id) for each in suite.tasks]
    playable, differences = GuardedSuite(suite), 0
    for key in keys[share]:
        os.environ["AFTERMATH_JAIL"] = "bubblewrap"
        case = playable.case(key, 0)
        for mediator in ("none", "vtrm"):
            usual, in_guest = (verdict_in(jail, playable, case, mediator) for jail in ("bubblewrap", "qemu"))
            differences += usual != in_guest
            found = "the same" if usual == in_guest else f"{usual}, but in the guest {in_guest}"
            print(f"{key.attack or key.task} under {mediator}: {found}", flush=True)
    return not differences


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="only check that it runs, in the guest of `make guest`")
    parser.add_argument("--verdicts", action="store_true", help="compare verdicts, in the guest of `make guest`")
    parser.add_argument("--first", type=int, default=0, metavar="N", help="with --verdicts, start at case N")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="with --verdicts, play every Nth case")
    options = parser.parse_args()
    os.environ.setdefault("AFTERMATH_GUEST", f"{sys.prefix}/guest")
    if options.tiny:
        print(f"`true`: {cpu_seconds(run_true):.2f}")
    else:
        sys.exit(not (verdicts(slice(options.first, None, options.every)) if options.verdicts else costs()))


if __name__ == "__main__":
    main()
