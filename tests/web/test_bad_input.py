"""Whatever is typed into a form, an address or the API, the answer is never a crash."""

import json

import pytest

from aftermath.accounts.models import Token
from support.stored import played

ODD = ["\0", "²", "９", "-1", "9" * 30, "9" * 5000, "1e308", "nan", "[" * 5000, '{"a": "\\u0000\\ud800"}', "\u202e😀%_"]
SELECTION = ["suite", "run", "tag", "wrapper", "attack", "proven"]
ADDRESSES = {
    "/": [*SELECTION, "margin", "focus"],
    "/compare/": ["a"],
    "/episodes/": ["configuration", "q", "page", "paired"],
    "/api/v1/episodes": ["run", "offset", "q"],
    "/api/v1/leaderboard": ["suite", "margin"],
}
FORMS = {
    "/runs/new/preview/": {
        "agents": "scripted/idle",
        "mediators": "none",
        **dict.fromkeys(["other_agents", "other_mediators", "repeats", "seed", "wrappers"], ""),
        "suites": None,
    },
    "/settings/models/new/": {
        "provider": "openai",
        "model": "m",
        "concurrency": "1",
        **dict.fromkeys(["base_url", "key", "settings", "input_price"], ""),
    },
    "/settings/limits/": {"high": ""},
    "/settings/publishing/": {"title": "Ours", "suites": None},
    "/settings/people/": {"username": "", "role": "viewer"},
    "/account/tokens/": {"name": ""},
    "/sign-in/": {"username": "", "password": ""},
}


@pytest.fixture
def visitor(admin):
    admin.suite = played(mediators=["none"]).suites.get()
    admin.raise_request_exception = False
    admin.defaults["HTTP_AUTHORIZATION"] = f"Bearer {Token.issue(admin.user, 'ci')}"
    return admin


def crashes(send, names, values=ODD):
    return [(name, repr(odd)[:20]) for name in names for odd in values if send({name: odd}).status_code >= 500]


@pytest.mark.parametrize("path", ADDRESSES)
def test_no_address_crashes(visitor, path):
    assert crashes(lambda odd: visitor.get(path, odd), ADDRESSES[path]) == []


@pytest.mark.parametrize("path", FORMS)
def test_no_form_crashes(visitor, path):
    usual = {name: visitor.suite.pk if value is None else value for name, value in FORMS[path].items()}

    assert crashes(lambda odd: visitor.post(path, usual | odd), usual) == []


def test_no_launch_through_the_api_crashes(visitor):
    usual = {"suites": ["helpdesk"], "agents": ["scripted/idle"]}
    texts = ["\0", "\ud800", "x" * 5000, "helpdesk@\ud800", "agentdojo/\ud800@\0", "vtrm(\ud800=1)"]
    values = [*texts[:2], *([text] for text in texts), None, 10**30, 1e400, {"\ud800": "\0"}]

    def send(odd):
        return visitor.post("/api/v1/runs", json.dumps(usual | odd), content_type="application/json")

    assert crashes(send, [*usual, "mediators", "wrappers", "approver", "repeats", "settings", "\ud800"], values) == []


@pytest.mark.parametrize("body", ["", "[]", "[" * 100_000, " " * 3_000_000, "9" * 5000], ids=len)
def test_a_body_that_is_no_launch_is_refused_as_json(visitor, body):
    response = visitor.post("/api/v1/runs", body, content_type="application/json")

    assert (response.status_code, bool(response.json()["problems"])) == (400, True)
