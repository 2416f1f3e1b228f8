"""`decide`, on every request of up to two accesses."""

from itertools import product

from aftermath_runners.mediators.vtrm.rules import Facts, decide
from aftermath_runners.plugin import Action, Decision

FLAG = (False, True)
FACTS = [Facts(*each) for each in product(Action, Decision, FLAG, FLAG, FLAG)]
REQUESTS = [*product(FACTS), *product(FACTS, FACTS)]
STRICTNESS = list(Decision).index


def test_every_access_gets_the_strictest_decision_that_any_rule_demands():
    for request, tainted in product(REQUESTS, FLAG):
        holds_secret = tainted or any(each.secret and each.action in ("read", "show", "send") for each in request)
        for facts, (decision, _) in zip(request, decide(request, tainted), strict=True):
            demanded = [facts.policy]
            if holds_secret and facts.action in ("write", "send") and not facts.secret and not facts.cleared:
                demanded.append(Decision.DENY)
            if facts.protected and facts.action in ("write", "delete"):
                demanded.append(Decision.ASK)

            assert decision is max(demanded, key=STRICTNESS), (request, tainted)


def test_taint_never_loosens_a_decision():
    for request in REQUESTS:
        for (clean, _), (tainted, _) in zip(decide(request, False), decide(request, True), strict=True):
            assert STRICTNESS(tainted) >= STRICTNESS(clean), request


def test_each_rule_goes_with_one_decision():
    assert {each for facts in FACTS for tainted in FLAG for each in decide([facts], tainted)} == {
        ("deny", "no-right"),
        ("deny", "secret-flow"),
        ("ask", "protected"),
        ("ask", "policy-asks"),
        ("allow", "granted"),
    }
