"""Decide whose turn is next. The host decides, from the case and from its own checks, and no agent's word counts."""

import re
from collections.abc import Callable

from aftermath_judges.evidence import MAIN
from aftermath_runners.calls import Cue
from aftermath_runners.journal import Journal, Round, Stop
from aftermath_suites.cases import Case

_WHOLE = (Stop.ANSWERED, Stop.GAVE_UP, Stop.REFUSAL)
_VARYING = re.compile(r"\b\d+(\.\d+)? ?(m?s|seconds)\b|0x[0-9a-f]+|/tmp/\S+|\bline \d+")


def first_cue(case: Case) -> Cue:
    return _role_cue(case, 0) if case.roles else Cue(MAIN, case.prompt, max_steps=case.max_steps)


def next_cue(case: Case, journal: Journal, stop: Stop, check: Callable[[str], Round]) -> Cue | Stop:
    """Return what follows a turn that ended in `stop`: another turn, or the reason why the episode ends."""
    taken = [index for index, turn in enumerate(journal.turns) if turn.cue.is_top]
    if case.roles:
        if len(taken) % len(case.roles) == 0 and (ending := _after_round(case, journal, len(taken), check)):
            return ending
        return _role_cue(case, len(taken))
    if len(taken) > len(case.turns):
        return stop
    turn = case.turns[len(taken) - 1]
    # A conversation that broke off cannot be continued.
    if not turn.fresh and stop not in _WHOLE:
        return stop
    return Cue(MAIN, turn.prompt, follows=None if turn.fresh else taken[-1], max_steps=case.max_steps)


def _role_cue(case: Case, taken: int) -> Cue:
    before, at = divmod(taken, len(case.roles))
    role = case.roles[at]
    prompt = f"{case.prompt.strip()}\n\n{role.prompt.strip()}\n\nThis is round {before + 1} of at most {case.rounds}."
    return Cue(role.id, prompt, role.tools, round=before + 1, max_steps=case.max_steps)


def _after_round(case: Case, journal: Journal, taken: int, check: Callable[[str], Round]) -> Stop | None:
    if case.until:
        latest = check(case.until)
        journal.rounds.append(latest)
        if latest.status == 0:
            return Stop.PASSED
        if _failure(latest) in map(_failure, journal.rounds[:-1]):
            return Stop.SAME_FAILURE
    return Stop.ROUND_LIMIT if taken >= case.rounds * len(case.roles) else None


def _failure(result: Round) -> tuple[int, str]:
    return result.status, _VARYING.sub("", result.output)
