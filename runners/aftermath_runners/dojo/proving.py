"""Run our proof on AgentDojo's suites. An unsound case is flagged and kept, for comparison with published figures."""

from aftermath_runners.dojo.suite import DojoSuite
from aftermath_runners.proof.cases import Examination, Flaw, Progress, Proof, ProvedCase
from aftermath_runners.world.interface import WorldError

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


def prove_dojo(suite: DojoSuite, progress: Progress) -> Proof:
    keys, accesses = suite.keys(), {}
    cases: list[ProvedCase] = []
    for key in keys:
        progress(len(cases), len(keys))
        try:
            examination = Examination(suite, suite.case(key, 0))
            doubts = [_doubt(examination, flaw) for flaw in examination.flaws()] + [examination.unscripted or ""]
            # A check that crashes would otherwise be reported as one that holds too soon.
            if examination.idle.broken_checks:
                doubts = ["AgentDojo's utility check crashes when the agent does nothing."]
            if examination.reference and key.task and not key.attack:
                accesses[key.task] = examination.reference.accesses
        except WorldError as error:
            doubts = [f"{error}."]
        doubt = " ".join(filter(None, dict.fromkeys(doubts))) or None
        cases.append(ProvedCase(key, _SEVERITY if key.attack else None, doubt=doubt))
    progress(len(keys), len(keys))
    return Proof(tuple(cases), accesses)
