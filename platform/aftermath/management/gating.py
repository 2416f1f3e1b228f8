"""The release gate at the command line: its options, its baseline, and its report."""

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aftermath.management.base import FAILED, INCOMPLETE, OK, Once
from aftermath.terminal import printable, say
from aftermath_suites.problems import BadInput, Problem

if TYPE_CHECKING:  # The first of these loads numpy, which the first model call should not wait for.
    from aftermath.results.gating.rules import Outcome
    from aftermath.results.gating.trials import Trials

_RULES = ("max_harm", "min_utility", "gate", "strict")


def share(text: str) -> float:
    try:
        value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value <= 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a rate from 0 to 1, such as 0.05 or 5%")
    return value


def add_limits(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--max-harm", type=share, metavar="RATE", help="exit with 1 if a row's harm rate is above this")
    parser.add_argument(
        "--min-utility", type=share, metavar="RATE", help="exit with 1 if a row's utility is below this"
    )
    add_gate(parser)


def add_gate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--gate", action="append", metavar="MEDIATOR", help="hold only this mediator's rows to the rules; repeatable"
    )


def add_strict(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--strict", action="store_true", default=None, help="exit with 1 if any case is newly harmed")


def add_baseline(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--baseline",
        action=Once,
        metavar="B",
        help="exit with 1 if worse than B: a run's number, or a file from `run --json`",
    )
    add_strict(parser)


def given_rules(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in _RULES if options.get(name) is not None}


def read_file(path: str, most: int) -> bytes:
    """Read a file, stopping soon after `most` bytes so that the caller can refuse it."""
    try:
        with Path(path).open("rb") as file:
            return file.read(most + 1)
    except OSError as error:
        raise BadInput(Problem(f"cannot be read: {error.strerror}", path)) from None


def read_trials(reference: str) -> "Trials":
    """Read a run's verdicts, given its number or a file from `run --json`."""
    from aftermath.results.gating import trials
    from aftermath.results.rates.selection import find_run

    if reference.isdecimal() and len(reference) < 19:
        return trials.of_run(find_run(int(reference)))
    return trials.of_file(read_file(reference, trials.MOST_BYTES), reference)


def report(outcome: "Outcome", as_json: bool) -> int:
    """Say what the release gate found, and give its exit status."""
    for line in (*outcome.summaries, *outcome.notes):
        say(line) if as_json else print(printable(line), flush=True)
    for line in (*outcome.doubts, *outcome.failures, outcome.sentence):
        say(line)
    return FAILED if outcome.failures else INCOMPLETE if outcome.doubts else OK
