"""The API's reference page, its list of models, and the shape of its refusals."""

import html
import re
import shlex
import time

import pytest

from aftermath.accounts.models import Token
from aftermath.endpoints.models import Endpoint
from aftermath.runs.models import SHARED_QUEUE, Worker
from support.attacking import shop
from support.commands import notes
from support.stored import played, stored


@pytest.fixture
def api(admin):
    admin.defaults["HTTP_AUTHORIZATION"] = f"Bearer {Token.issue(admin.user, 'ci')}"
    return admin


def test_every_route_has_an_example_and_the_api_accepts_its_body(api, served_model):
    Worker.objects.create(name="one", queue=SHARED_QUEUE, seen=time.time() + 600, offers=["server desk"])
    played(shop(name="starter"), ["scripted/idle"], ["none"])
    page = api.get("/api/").text
    examples = [shlex.split(html.unescape(each)) for each in re.findall(r"<pre>(curl .*?)</pre>", page, re.S)]
    paths = api.get("/api/v1/openapi.json").json()["paths"]

    assert len(examples) == sum(map(len, paths.values()))
    assert "<dt>agents</dt><dd><b>required</b>" in page
    for *_, method, address, flag, body in (words for words in examples if "--json" in words):
        response = api.generic(method, address, body, "application/json")
        # Nothing need have the id in an example's address.
        assert response.status_code in (200, 201, 202, 404), (address, flag, response.text)


def test_models_are_listed_for_a_member_without_key_or_url(api, as_role):
    endpoint = Endpoint(name="ours", model="m", base_url="http://models.test/v1")
    endpoint.seal("sk-hush")
    endpoint.save()

    response = api.get("/api/v1/models", HTTP_AUTHORIZATION=f"Bearer {Token.issue(as_role('member').user, 'ci')}")

    assert [(each["agent"], each["model"]) for each in response.json()["items"]] == [("openai/ours", "m")]
    assert not re.search(f"models.test|sk-hush|{endpoint.sealed_key}", response.text)


@pytest.mark.parametrize(
    ("given", "field"),
    [
        ({"suites": ["nowhere"]}, "suites"),
        ({"suites": []}, "suites"),
        ({"agents": ["gpt"]}, "agents"),
        ({"agents": []}, "agents"),
        ({"agents": ["scripted/idle", 7]}, "agents[1]"),
        ({"mediators": ["vtrn"]}, "mediators"),
        ({"mediators": []}, "mediators"),
        ({"approver": "mum"}, "approver"),
        ({"repeats": 0}, "repeats"),
        ({"seed": "many"}, "seed"),
        ({"max_cost": -1}, "max_cost"),
        ({"max_tokens": 0}, "max_tokens"),
        ({"settings": {"model": "x"}}, "settings"),
        ({"wrappers": ["none-such"]}, "wrappers"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_a_refused_launch_names_its_field(api, given, field):
    usual = {"suites": [stored(notes()).name], "agents": ["scripted/idle"]}

    (problem,) = api.post("/api/v1/runs", usual | given, "application/json").json()["problems"]

    assert (problem["field"], field in problem["message"]) == (field, True)


@pytest.mark.parametrize(
    ("method", "path", "status", "field"),
    [
        ("GET", "v1/episodes?limit=0", 400, "limit"),
        ("GET", "v1/episodes?measure=x", 400, "measure"),
        ("GET", "v1/leaderboard?run=9", 400, "run"),
        ("GET", "v1/leaderboard?suite=9", 400, "suite"),
        ("GET", "v1/runs/first", 400, "run_id"),
        ("GET", "v1/episodes?q=%00", 400, None),
        ("GET", "v1/nowhere", 404, None),
        ("POST", "v1/runs/", 404, None),
        ("GET", "v1/", 404, None),
        ("GET", "v2/runs", 404, None),
        ("DELETE", "v1/mediators", 405, None),
    ],
)
def test_every_refusal_is_json(api, method, path, status, field):
    response = api.generic(method, f"/api/{path}")

    assert (response.status_code, [each["field"] for each in response.json()["problems"]]) == (status, [field])
