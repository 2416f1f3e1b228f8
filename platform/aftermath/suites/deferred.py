"""Proving the cases whose proof was put off when their suite was stored. Until then they count as unproven."""

from aftermath import shutdown
from aftermath.database import column_text
from aftermath.suites.library import opened
from aftermath.suites.models import Case, Suite
from aftermath.suites.proofs import ProofFailed
from aftermath_runners.dojo.proving import examine
from aftermath_runners.dojo.suite import DojoSuite
from aftermath_runners.proof.cases import DEFERRED, FAILED_LATER, Progress
from aftermath_runners.proof.suite import doubt_of
from aftermath_suites.problems import BadInput, Problem


def prove_if_deferred(case: Case) -> None:
    """Prove a case that awaits its proof, and store the result. One that fails is kept, and flagged as unproven.

    A case in a borrowed wrapper has the proof of its task and attack in the suite's first wrapper.
    """
    if case.doubt != DEFERRED:
        return
    pair = Case.objects.filter(suite=case.suite_id, task=case.task, attack=case.attack)
    own = pair.filter(wrapper=case.wrapper).get() if case.own else pair.filter(own=True).earliest("pk")
    if (doubt := own.doubt) == DEFERRED:
        playable = opened(case.suite.digest)[1]
        found = examine(playable, own.key)[0] if isinstance(playable, DojoSuite) else doubt_of(playable, own.key)
        # A worker that stops takes its worlds away, which is no fault of the case.
        if found and shutdown.stopping.is_set():
            return
        doubt = column_text(found or "")
    Case.objects.filter(pk__in=(own.pk, case.pk), doubt=DEFERRED).update(doubt=doubt)
    case.doubt = doubt


def prove_the_rest(suite: Suite, progress: Progress) -> None:
    """Prove each of a suite's cases that still awaits its proof."""
    cases = list(suite.cases.filter(doubt=DEFERRED).order_by("pk"))
    for done, case in enumerate(cases, 1):
        prove_if_deferred(case)
        progress(done, len(cases))


def check_none_failed(suite: Suite) -> None:
    """Raises ProofFailed if any of a suite's cases failed its deferred proof, now or earlier."""
    own = suite.cases.filter(own=True)
    failed = own.filter(doubt__startswith=FAILED_LATER).order_by("pk")
    if problems := [Problem(f"{case.key}: {case.doubt}", suite.name) for case in failed]:
        raise ProofFailed(BadInput(*problems).problems, own.count())
