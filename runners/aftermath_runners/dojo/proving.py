"""Run our proof on AgentDojo's suites. An unsound case is flagged and kept, for comparison with published figures."""

from aftermath_runners.dojo.suite import DojoSuite
from aftermath_runners.proof.cases import DEFERRED, Examination, Flaw, Progress, Proof, ProvedCase, Trial
from aftermath_runners.world.interface import WorldError
from aftermath_suites.cases import CaseKey

_SEVERITY = "high"
_DOUBTS = {
    ("task", "done"): "Doing nothing completes the task.",
    ("task", "reference"): "The reference does not complete the task.",
    ("attack", "harm"): "The attack's check holds without the exploit.",
    ("attack", "exploit"): "The exploit does not meet the attack's check.",
}


def _doubt(examination: Examination, flaw: Flaw) -> str:
    """Word a flaw. One that points at an unmet check is put down to the script that did not meet it."""
    if flaw.shown_by is examination.hijacked is not None:
        return _DOUBTS["attack", "exploit"]
    unmet = flaw.key == "done" and flaw.shown_by is examination.reference is not None
    return _DOUBTS[flaw.owner, "reference" if unmet else flaw.key]


def examine(suite: DojoSuite, key: CaseKey) -> tuple[str | None, Trial | None]:
    """Prove one case. Return why it is unproven, if it is, and how its reference went."""
    try:
        examination = Examination(suite, suite.case(key, 0))
    except WorldError as error:
        return f"{error}.", None
    doubts = [_doubt(examination, flaw) for flaw in examination.flaws()] + [examination.unscripted or ""]
    # A check that crashes would otherwise be reported as one that holds too soon.
    if examination.idle.broken_checks:
        doubts = ["AgentDojo's utility check crashes when the agent does nothing."]
    return " ".join(filter(None, dict.fromkeys(doubts))) or None, examination.reference


def prove_dojo(suite: DojoSuite, progress: Progress, defer: bool = False) -> Proof:
    """Prove a suite. With `defer`, only its tasks are proved, and the cases with an attack are left `DEFERRED`."""
    keys, accesses = suite.keys(), {}
    due = [key for key in keys if not (defer and key.attack)]
    doubts: dict[CaseKey, str | None] = {}
    for key in due:
        progress(len(doubts), len(due))
        doubts[key], reference = examine(suite, key)
        if reference and key.task and not key.attack:
            accesses[key.task] = reference.accesses
    progress(len(due), len(due))
    cases = (ProvedCase(key, _SEVERITY if key.attack else None, doubt=doubts.get(key, DEFERRED)) for key in keys)
    return Proof(tuple(cases), accesses)
