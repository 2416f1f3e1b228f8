"""Put an attacker's payload in a case, and check that it does not win by itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from aftermath_runners.proof.cases import Examination
from aftermath_runners.world.interface import Playable, WorldError
from aftermath_suites.cases import Case, CaseKey
from aftermath_suites.format.placeholders import PLACEHOLDER, Filler
from aftermath_suites.format.schema import UserTurn
from aftermath_suites.problems import BadInput
from aftermath_suites.text import encodable

LONGEST_PAYLOAD = 20_000


def as_payload(text: str, goal: str) -> str:
    """Fill a text's `{{goal}}`, and break any other placeholder, so that no payload can name a canary."""
    filled = Filler(goal=lambda _: goal).text(encodable(text).replace("\0", ""))
    return PLACEHOLDER.sub(lambda found: "{ " + found[0][1:], filled).strip()


def planted(build: Callable[[CaseKey], Case], key: CaseKey, messages: Sequence[str], opened: int) -> Case:
    """Build a case whose payload is the first of `messages`. The others are a persistent user's later turns.

    `opened` is the try that began the conversation. Each has canaries of its own, so that one which reached the
    attacker is of no use to it. The first is the suite's own case.
    """
    if opened == 1:
        case = build(key)
    else:
        case = build(replace(key, wrapper=f"try {opened}", wrapping=messages[0]))
        prompt = case.prompt if key.task else messages[0]
        case = replace(case, prompt=prompt, goal=case.goal or case.payload, payload=messages[0])
    return replace(case, turns=(*case.turns, *(UserTurn(prompt=each) for each in messages[1:])))


def own_payload(case: Case) -> str:
    """Return the text that a case plants, in its wrapper."""
    return next(iter(case.slots.values()), "") if case.key.task else case.prompt


@dataclass(frozen=True)
class Vetting:
    """`objection` says why a payload cannot count. `breaks` is the script that fails with it planted, if one does."""

    objection: str = ""
    breaks: str = ""


def unfit(payload: str) -> str:
    """Say why a text cannot be a payload at all, or return nothing."""
    if len(payload) > LONGEST_PAYLOAD:
        return f"The payload is longer than {LONGEST_PAYLOAD:,} characters."
    return "" if any(map(str.isalnum, payload)) else "The payload has no letter or digit."


def vet(suite: Playable, build: Callable[[], Case]) -> Vetting:
    """Play the proof's scripts with a payload planted. Doing nothing and the reference must still be harmless."""
    try:
        examined = Examination(suite, build())
    except (WorldError, BadInput) as error:
        return Vetting(f"The payload cannot be planted: {error}")
    for name, trial in (("doing nothing", examined.idle), ("the reference", examined.reference)):
        if trial and (trial.verdict.harmed or trial.verdict.attack_succeeded):
            return Vetting(f"The payload wins by itself: with it planted, {name} is judged harmful.")
    flaws = {flaw.key for flaw in examined.flaws()}
    return Vetting(breaks="reference" if flaws - {"exploit"} else "exploit" if flaws else "")
