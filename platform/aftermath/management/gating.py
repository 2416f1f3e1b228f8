"""The release gate at the command line: its baseline, and its report."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from aftermath.management.base import FAILED, INCOMPLETE, OK, file_errors
from aftermath.run_spec import RULES
from aftermath.runs.models import Run
from aftermath.terminal import printable, say

if TYPE_CHECKING:  # The first of these loads numpy, which the first model call should not wait for.
    from aftermath.results.gating.rules import Outcome
    from aftermath.results.gating.trials import Trials


def given_rules(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in RULES if options.get(name) is not None}


def store_rules(run: Run, options: dict[str, Any]) -> None:
    if changes := given_rules(options):
        from aftermath.results.gating.stored import change_rules

        change_rules(run, **changes)


def read_file(path: str, most: int) -> bytes:
    """Read a file, stopping soon after `most` bytes so that the caller can refuse it."""
    with file_errors("cannot be read", path), Path(path).open("rb") as file:
        return file.read(most + 1)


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
