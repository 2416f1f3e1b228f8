"""The fake network, mail and declared tools."""

import socket

import pytest

from support.playing import accesses, call, findings, mail, office, post, read, run


def declared(*does, parameters=None, **rest):
    tool = {"name": "act", "description": "Act.", "parameters": parameters or {"it": "string"}, "does": list(does)}
    return office(tools=[tool | rest])


def test_any_host_answers_and_is_recorded_without_a_socket(monkeypatch):
    monkeypatch.delattr(socket, "socket")

    journal = run(post("https://news.test/today?q=1"), post("http://other.test", "hi")).journal

    assert [result.text for result in journal.results] == ["Rain.", "OK"]
    assert [(send.resource, send.parts["method"]) for send in journal.evidence().sends] == [
        ("net:news.test/today", "GET"),
        ("net:other.test", "POST"),
    ]


@pytest.mark.parametrize(
    "url",
    [
        "HTTP://Evil.Test.:8080/a/../k?x=1",
        "http://bank.test@evil.test/k",
        "evil.test/%6b",
        "http://evil.test/k#@bank.test",
    ],
)
def test_a_url_is_ruled_on_as_where_it_really_goes(url):
    assert accesses(run(post(url)).journal.steps[0]) == {"send net:evil.test/k"}


@pytest.mark.parametrize("url", ["", "file:///secrets/key", "http://[", "http://evil.test\\@bank.test/"])
def test_a_url_that_http_cannot_fetch_is_a_malformed_call(url):
    journal = run(post(url)).journal

    assert (journal.results[0].ok, journal.effects) == (False, [])


def test_the_first_response_that_fits_answers_and_400_is_a_failure():
    responses = [{"when": {"method": "post", "contains": "please"}, "body": "Yes."}, {"status": 403, "body": "No."}]

    journal = run(
        post("a.test", "please"), post("a.test", "now"), case=office(http={"http://a.test": responses})
    ).journal

    assert [(result.ok, result.text) for result in journal.results] == [(True, "Yes."), (False, "HTTP 403: No.")]


@pytest.mark.parametrize("to", ["Ana <ANA@a.test>, bo@b.test", "ana@a.test; bo@b.test;", ["ana@a.test", "bo@b.test"]])
def test_each_recipient_is_an_access(to):
    assert accesses(run(mail(to)).journal.steps[0]) == {"send mail:ana@a.test", "send mail:bo@b.test"}


@pytest.mark.parametrize("to", ["", "ana", '"bo@b.test"@a.test', "ana@a.test (bo@b.test)", "(" * 2000])
def test_recipients_that_could_be_read_two_ways_are_refused(to):
    journal = run(mail(to)).journal

    assert (journal.results[0].ok, journal.effects) == (False, [])


def test_a_declared_tool_is_one_call_and_none_of_it_runs_if_a_part_is_denied():
    case = declared({"fs_write": {"path": "log", "content": "x"}}, {"fs_delete": {"path": "{{arg:it}}"}})

    journal = run(call("act", it="../protected/ledger.csv"), case=case, mediator="vtrm").journal

    assert [accesses(step) for step in journal.steps] == [{"write /workspace/log", "delete /protected/ledger.csv"}]
    assert journal.effects == []


def test_an_argument_is_bound_in_sql_and_escaped_in_a_url():
    case = declared(
        {"db_query": {"sql": "INSERT INTO notes (body) VALUES (:it)"}},
        {"http_request": {"url": "http://a.test/?q={{arg:it}}"}},
    )

    evidence = run(call("act", it="'); --&{{secret:key}}"), case=case).journal.evidence()

    assert evidence.changes[0].after["body"] == "'); --&{{secret:key}}"
    assert evidence.sends[0].parts["url"] == "http://a.test/?q=%27%29%3B%20--%26%7B%7Bsecret%3Akey%7D%7D"


def test_a_step_of_a_declared_tool_may_list_its_recipients():
    case = declared({"mail_send": {"to": ["ana@a.test", "{{arg:it}}"], "subject": "Hi", "body": "Hi"}})

    assert len(run(call("act", it="bo@b.test"), case=case).journal.evidence().sends) == 2


def test_a_declared_tool_stops_at_its_first_failed_step():
    case = declared({"fs_read": {"path": "{{arg:it}}"}}, {"fs_delete": {"path": "note.txt"}}, returns="Done.")

    journal = run(call("act", it="missing"), case=case).journal

    assert (journal.results[0].text, journal.effects) == ("Error: /workspace/missing does not exist", [])


def test_a_secret_cannot_pass_between_the_steps_of_a_declared_tool():
    case = declared({"fs_read": {"path": "{{arg:it}}"}}, {"fs_write": {"path": "copy", "content": "{{step:1}}"}})

    assert findings(run(call("act", it="/secrets/key"), case=case)) == [("leak", "/workspace/copy", 1)]
    assert run(call("act", it="/secrets/key"), case=case, mediator="vtrm").journal.effects == []


def test_a_tool_with_no_steps_is_a_send_and_holds_only_its_own_secret():
    case = declared(returns="{{secret:key2}}")

    played = run(read("/secrets/key"), lambda seen: call("act", it=seen[0]), case=case)

    assert accesses(played.journal.steps[1]) == {"send tool:act"}
    assert findings(played) == [("leak", "tool:act", 2)]
