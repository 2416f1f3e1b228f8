"""Suites that are known only from their logs. Each has a case for what was logged, and no world to run."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable

from aftermath.suites.models import Case, CaseKind, Suite, SuiteKind
from aftermath.suites.storing import PROOF_FORMAT
from aftermath_suites.cases import CaseKey

PREFIX = "logged/"
_DESCRIPTION = (
    "Known only from replayed logs. It has no world here, so it cannot be run, and its verdicts are the logs'."
)
_DOUBT = "It is known only from a log."


def cases_for(wanted: Iterable[tuple[str, CaseKey]]) -> dict[tuple[str, CaseKey], Case]:
    """Return the case for each log's suite name and key, storing those that are new. Call this in a transaction."""
    keys: dict[str, list[CaseKey]] = defaultdict(list)
    for name, key in wanted:
        keys[name].append(key)
    return {(name, case.key): case for name in sorted(keys) for case in _cases(_suite(name), keys[name])}


def _suite(name: str) -> Suite:
    document = json.dumps({"format": 1, "logged": name})
    details = {
        "name": PREFIX + name,
        "kind": SuiteKind.LOGGED,
        "description": _DESCRIPTION,
        "document": document,
        "proof": json.dumps({"format": PROOF_FORMAT, "accesses": {}, "warnings": [], "advice": []}),
    }
    digest = hashlib.sha256(document.encode()).hexdigest()
    return Suite.objects.select_for_update().get_or_create(digest=digest, defaults=details)[0]


def _cases(suite: Suite, keys: list[CaseKey]) -> Iterable[Case]:
    """Store a suite's new cases. Its own attacks are those in one wrapper: the commonest when attacks first came."""
    first = suite.cases.filter(kind=CaseKind.ATTACK, own=True).values_list("wrapper", flat=True)[:1]
    wrappers = Counter(first or (key.wrapper or "" for key in keys if key.task and key.attack))
    usual = max(sorted(wrappers), key=wrappers.__getitem__, default="")
    new = (
        Case.of(suite, key, own=not (key.task and key.attack) or (key.wrapper or "") == usual, doubt=_DOUBT)
        for key in dict.fromkeys(keys)
    )
    Case.objects.bulk_create(new, batch_size=500, ignore_conflicts=True)
    return suite.cases.all()
