"""Proving a stored version again, once there is a jail for the cases that lacked one, or on another real state."""

import json
from dataclasses import replace

from django.db.models import QuerySet

from aftermath.scratch import scratch_folder
from aftermath.suites.models import Case, Suite
from aftermath.suites.proofs import proved
from aftermath.suites.storing import replace_proof
from aftermath_runners.jail.backends import jail_of
from aftermath_runners.local_world import LocalSuite
from aftermath_runners.playing.loop import NO_JAIL
from aftermath_runners.proof.cases import Progress
from aftermath_runners.servers import offer
from aftermath_suites.readers.document import Document
from aftermath_suites.readers.loading import Loaded, load_stored

_NO_JAIL_IN_0_1 = "The case uses `shell` or `command`, and there is no jail to run commands in."


def cases_awaiting_a_jail() -> QuerySet[Case]:
    own = Case.objects.filter(own=True)
    return own.filter(doubt__startswith=NO_JAIL) | own.filter(doubt=_NO_JAIL_IN_0_1)


def up_to_date(suite: Suite, progress: Progress, loaded: Loaded | None = None) -> Suite:
    """Prove a suite again if some of its cases awaited a jail that now works, or if its real state has changed.

    Raises ProofFailed, each time, if the cases that can now be proved fail; they then stay unproven.

    With `loaded`, problems and warnings have their lines.
    """
    awaits_jail = cases_awaiting_a_jail().filter(suite=suite).exists()
    if not (awaits_jail or (offer.current() and suite.proved_on)):
        return suite
    parsed = loaded.suite if loaded else load_stored(suite.document)
    if not awaits_jail and LocalSuite(parsed, scratch_folder()).state == suite.proved_on:
        return suite
    if jail_of(parsed).why_unusable(parsed.programs):
        return suite
    report = proved(loaded or Loaded(parsed, Document(str(suite), json.loads(suite.document)), ""), progress)
    proof = report.proof
    if loaded is None:
        # Keep the old warnings: those from reading the file cannot be found again, and the rest have line numbers.
        new = (str(each) for each in report.warnings if not any(old.endswith(each.summary) for old in suite.warnings))
        proof = replace(proof, warnings=(*suite.warnings, *new))
    return replace_proof(suite, proof)
