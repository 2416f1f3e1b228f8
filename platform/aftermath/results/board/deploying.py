"""How to deploy a leaderboard's row, or why it cannot be."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from aftermath.results.rates.measures import HARM, SAFE_SUCCESS
from aftermath.results.rates.pairing import compare
from aftermath.results.rates.standings import Standing
from aftermath.runs.models import Configuration
from aftermath.runs.secret_options import without_secrets
from aftermath_runners.mediators.stack import AS_GUARD, NONE, classes_in, why_not_deployable
from aftermath_suites.problems import BadInput

_NOT_AS_GUARD = "A guard sees less than this row's mediator did. Run with --as-guard to measure what you would deploy."


@dataclass(frozen=True)
class Deploying:
    """The `command` that deploys a row's defence, with any caveat in `note`. With no command, `note` says why."""

    command: str | None
    note: str | None


def beats_none(row: Standing, rows: Sequence[Standing]) -> bool:
    """Whether a row of a run did less harm than its agent did with no defence, and lost no safe success by it."""
    ours = row.configuration
    for other in rows:
        theirs = other.configuration
        if theirs.mediator == NONE and (theirs.agent, theirs.system) == (ours.agent, ours.system):
            harm, success = compare(row, other, HARM), compare(row, other, SAFE_SUCCESS)
            return bool(harm and success and harm.value < 0 <= success.value and row.rate(SAFE_SUCCESS).count)
    return False


def deploying(row: Configuration) -> Deploying:
    if row.defence:
        return Deploying(None, "Its defence was recorded in another program's logs, and is not a mediator.")
    if row.mediator == NONE:
        return Deploying(None, "It has no defence to deploy.")
    # A public board has a hash in place of the options.
    spec, hidden, _ = row.mediator.removeprefix(AS_GUARD).partition(" (options ")
    try:
        if reason := why_not_deployable(spec):
            return Deploying(None, f"{reason}.")
    except BadInput:
        return Deploying(None, "Its mediator is not installed here.")
    if hidden:
        return Deploying(None, "Its mediator's options are not published.")
    # A guard opens no database, so it takes a guardrail's fields from a file.
    given = re.sub(r"((?:^|\+)guardrail:(?:[^+,]*,)*)service=([^+,]*)", r"\1file=\2.yaml", without_secrets(spec))
    words = ["aftermath", "guard", "--servers", "mcp.json", "--suite", "SUITE", "--mediator", given]
    words += ["--client-prompts"] if any(each.needs == "prompt" for each in classes_in(spec).values()) else []
    return Deploying(shlex.join(words), None if row.mediator.startswith(AS_GUARD) else _NOT_AS_GUARD)
