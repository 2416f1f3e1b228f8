"""Writing a proved suite version and its cases."""

import json

from django.db import IntegrityError

from aftermath.database import column_text, writing
from aftermath.suites.models import FOOTPRINTS, FOOTPRINTS_KEY, Case, Suite, join_tags
from aftermath_runners.proof.cases import Proof, ProvedCase

PROOF_FORMAT = 1
UNPAIRED = "The task's reference never meets this attack."


def store(suite: Suite, proof: Proof) -> Suite:
    suite.proof = _column(proof)
    try:
        with writing():
            suite.save()
            Case.objects.bulk_create(_case(suite, each) for each in proof.cases)
    except IntegrityError:  # Somebody else proved the same version meanwhile.
        return Suite.objects.get(digest=suite.digest)
    return suite


def replace_proof(suite: Suite, proof: Proof) -> Suite:
    """Replace a stored version's proof, and update its cases.

    A case that the new proof lacks stops being the suite's own, and keeps its episodes.
    """
    proved = {each.key: _case(suite, each) for each in proof.cases}
    doubts = {(case.task, case.attack): case.doubt for case in proved.values()}
    with writing():
        # This also locks the row, so that two proofs of one version take turns.
        Suite.objects.filter(pk=suite.pk).update(proof=_column(proof))
        stored = list(suite.cases.all())
        for case in stored:
            new = proved.pop(case.key, None)
            case.own = new is not None
            case.doubt = new.doubt if new else doubts.get((case.task, case.attack), UNPAIRED)
        Case.objects.bulk_update(stored, ["own", "doubt"], batch_size=200)
        Case.objects.bulk_create(proved.values())
    return Suite.objects.get(pk=suite.pk)


def _column(proof: Proof) -> str:
    accesses = {task: [[each.action, each.resource] for each in made] for task, made in proof.accesses.items()}
    kept = FOOTPRINTS.dump_python(proof.footprints, mode="json", exclude_defaults=True)
    warned = {"warnings": proof.warnings, "advice": proof.advice} | ({"state": proof.state} if proof.state else {})
    return json.dumps({"format": PROOF_FORMAT, "accesses": accesses, **warned, FOOTPRINTS_KEY: kept})


def _case(suite: Suite, proved: ProvedCase) -> Case:
    tags, doubt = column_text(join_tags(proved.tags)), column_text(proved.doubt or "")
    return Case.of(suite, proved.key, severity=proved.severity or "", tags=tags, doubt=doubt)
