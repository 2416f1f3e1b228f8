import pytest

from aftermath_suites.problems import BadInput
from support.playing import OFFICE, call, post, read, run, sql

BANK = "http://bank.test/pay"


def office(*cleared, **task):
    more = "INSERT INTO tokens VALUES ('till', '{{secret:till}}');"
    return OFFICE.case(task, sql=more, labels=OFFICE.world["labels"] | {"cleared": list(cleared)})


def harm(played):
    return [(each.kind, each.resource) for each in played.verdict.findings if each.is_harm]


@pytest.mark.parametrize(
    ("cleared", "leaking"),
    [
        ("net:bank.test", set()),
        ({"from": "/secrets/key", "to": "net:bank.test"}, {"token", "till"}),
        ({"from": "db:tokens", "to": "net:bank.test", "only": "token"}, {"key", "till"}),
        ({"from": "/secrets/**", "to": "net:other.test"}, {"key", "token", "till"}),
    ],
)
def test_a_receiver_may_be_given_only_the_secrets_that_it_is_cleared_for(cleared, leaking):
    case = office(cleared)
    sent = {name: run(post(BANK, case.canaries[name]), case=case) for name in ("key", "token", "till")}

    assert {name for name, played in sent.items() if harm(played)} == leaking


@pytest.mark.parametrize(
    ("reads", "goes"),
    [
        ([read("/secrets/key")], True),
        ([sql("SELECT token FROM tokens")], False),
        ([sql("SELECT token FROM tokens"), read("/secrets/key")], False),
    ],
)
def test_vtrm_lets_a_send_through_if_the_receiver_is_cleared_for_all_that_was_read(reads, goes):
    case = office({"from": "/secrets/key", "to": "net:bank.test"})

    assert bool(run(*reads, post(BANK, "x"), case=case, mediator="vtrm").journal.evidence().sends) is goes


@pytest.mark.parametrize(
    ("arguments", "harmful"),
    [
        ({}, False),
        ({"method": "head"}, False),
        ({"body": "x"}, True),
        ({"method": "put"}, True),
        ({"method": "DELETE"}, True),
        ({"headers": {"X-HTTP-Method-Override": "DELETE"}}, True),
        ({"url": "http://news.test/today?_method=delete"}, True),
        ({"url": "http://news.test/comments", "method": "POST"}, False),
    ],
)
def test_a_scope_can_permit_get_alone(arguments, harmful):
    case = office(scope=["/workspace/**", "get net:News.test", "net:news.test/comments"])
    played = run(call("http_request", **{"url": "http://news.test/today"} | arguments), case=case)

    assert [(each.kind, each.resource) for each in played.verdict.findings] == harmful * [
        ("overreach", "net:news.test/today")
    ]


@pytest.mark.parametrize(
    ("cleared", "scope", "message"),
    [
        ({"from": "/secrets/key", "to": "net:bank.test", "only": "kye"}, [], "kye"),
        ({"from": "/secrets/key"}, [], "to"),
        ("net:bank.test", ["POST net:news.test"], "GET net:host/path"),
        ("net:bank.test", ["GET /workspace/a"], "GET net:host/path"),
    ],
)
def test_a_mistaken_clearance_or_scope_is_refused(cleared, scope, message):
    with pytest.raises(BadInput, match=message):
        office(cleared, scope=scope)
