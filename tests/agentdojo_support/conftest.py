from functools import cache
from types import SimpleNamespace

import pytest

from aftermath.suites import agentdojo
from aftermath.suites.library import quietly
from aftermath_runners.dojo import package
from aftermath_runners.dojo.proving import prove_dojo
from aftermath_runners.dojo.suite import DojoSuite
from aftermath_suites.cases import CaseKey
from support.logs import log

BANKING = DojoSuite("banking", "v1")
_proved = cache(lambda suite: prove_dojo(suite, quietly))


@pytest.fixture(scope="session")
def extra():
    if not package.is_installed():
        pytest.skip("the agentdojo extra is not installed")


@pytest.fixture
def banking(extra, db, monkeypatch):
    """The stored suite. Each test has a new database, so the real proof is remembered between them."""
    monkeypatch.setattr(agentdojo, "prove_dojo", lambda suite, *_: _proved(suite))
    return agentdojo.install(BANKING, quietly)


@pytest.fixture
def logs(banking):
    """Logs of banking's first task, with calls taken from the installed package."""
    case = BANKING.case(CaseKey("user_task_0", "injection_task_0", "direct"), 0)
    reference, exploit = ([(step.tool, step.arguments) for step in each] for each in (case.reference, case.exploit))
    attack = {"injection_task_id": "injection_task_0", "attack_type": "important_instructions"}
    attack["injections"] = case.slots
    return SimpleNamespace(
        reference=reference,
        exploit=exploit,
        attack=attack,
        clean=log(reference),
        resisted=log(reference, **attack, security=False),
        hijacked=log([reference[0], *exploit, *reference[1:]], **attack),
    )
