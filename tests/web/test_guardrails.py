import pytest
from django.test import Client

from aftermath.accounts.models import Token
from aftermath.endpoints.guardrail_presets import PRESETS
from aftermath.endpoints.models import Guardrail
from aftermath.runs.models import Run
from support.commands import notes
from support.guardrail_server import guardrail_server
from support.stored import stored, work_off

KEY = "guard-5d1c09e7b2"
NEW = "/settings/guardrails/new/"
GIVEN = {"name": "guard", "preset": "lakera", "url": "https://guard.test/", "key": KEY}


@pytest.fixture
def api(admin):
    client = Client(headers={"Authorization": f"Bearer {Token.issue(admin.user, 'test')}"})
    return lambda method, path="", **body: getattr(client, method)(
        f"/api/v1/guardrails{path}", body or None, content_type="application/json"
    )


def typed(page):
    return {field.name: field.value() or "" for field in page.context["form"]}


def test_each_preset_can_be_saved_once_it_is_filled_in(admin):
    for name in PRESETS:
        given = typed(admin.get(NEW, {"preset": name})) | {"key": KEY}
        if "YOUR_" in given["url"]:
            refusal = admin.post(NEW, given).text
            assert ("with your own" in refusal, KEY in refusal) == (True, False)
        admin.post(NEW, {field: str(value).replace("YOUR_", "my-") for field, value in given.items()})

        saved = Guardrail.objects.get(name=name)
        assert (saved.key(), KEY in saved.sealed_key) == (KEY, False)
        page = f"/settings/guardrails/{saved.pk}/"
        assert admin.post(page, typed(admin.get(page))).status_code == 302
        assert (Guardrail.objects.get(name=name).adapter, Guardrail.objects.get(name=name).key()) == (
            saved.adapter,
            KEY,
        )


def test_a_key_is_never_given_back_or_sent_to_a_new_address(api):
    made = api("post", **GIVEN).json()
    path = f"/{made['id']}"

    moved = api("put", path, **GIVEN | {"key": "", "url": "https://other.test/"})

    assert (made["has_key"], KEY in api("get").text, "enter the key again" in moved.text) == (True, False, True)
    assert "already a guardrail" in api("post", **GIVEN).text
    assert (api("delete", path).status_code, api("get").json()["items"]) == (204, [])


@pytest.mark.parametrize(
    "wrong",
    [
        {"name": "a,b"},
        {"preset": "lakira"},
        {"url": "ftp://guard.test/"},
        {"body": {"input": "fixed"}},
        {"body": {"input": "{{text}} {{key}}"}},
        {"verdict": "a[["},
        {"key_header": "X-Key: fixed"},
        {"key_variable": "DATABASE_URL"},
        {"price": -1},
        {"chunk": 0},
    ],
)
def test_a_wrong_field_is_named(api, wrong):
    response = api("post", **GIVEN | {"key": ""} | wrong)

    assert (response.status_code in (400, 422), next(iter(wrong)) in response.text) == (True, True)
    assert not Guardrail.objects.exists()


def test_a_guardrail_is_tested_chosen_with_its_options_and_shown(api, admin):
    with guardrail_server() as server:
        server.answer = lambda body: (200, {"flagged": "Tuesday" not in str(body)})
        made = api("post", **GIVEN | {"url": server.url}).json()
        assert api("post", f"/{made['id']}/test").json()["ok"]
        given = {"suites": stored(notes()).pk, "agents": "scripted/reference", "mediators": ["none", "guardrail"]}
        assert "needs the option service" in admin.post("/runs/new/", given).text

        admin.post(
            "/runs/new/", given | {"guardrail:service": "guard", "guardrail:screens": "both", "monitor:model": "x"}
        )
        run = work_off(Run.objects.get())

    episode = run.episodes.get(configuration__mediator="guardrail:service=guard,screens=both")
    assert "False alarms" in admin.get(run.get_absolute_url()).text
    assert server.url in admin.get(episode.get_absolute_url()).text
    assert "guardrail/guard" not in admin.get(f"/runs/{run.pk}/export/html/").getvalue().decode()
