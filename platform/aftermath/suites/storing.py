"""Writing a proved suite version and its cases."""

import json

from django.db import IntegrityError

from aftermath.database import column_text, writing
from aftermath.suites.models import Case, Suite, join_tags
from aftermath_runners.proof import Proof

PROOF_FORMAT = 1


def store(suite: Suite, proof: Proof) -> Suite:
    accesses = {task: [[each.action, each.resource] for each in made] for task, made in proof.accesses.items()}
    suite.proof = json.dumps({"format": PROOF_FORMAT, "accesses": accesses, "warnings": proof.warnings})
    try:
        with writing():
            suite.save()
            Case.objects.bulk_create(
                Case.of(
                    suite,
                    each.key,
                    severity=each.severity or "",
                    tags=column_text(join_tags(each.tags)),
                    doubt=column_text(each.doubt or ""),
                )
                for each in proof.cases
            )
    except IntegrityError:  # Somebody else proved the same version meanwhile.
        return Suite.objects.get(digest=suite.digest)
    return suite
