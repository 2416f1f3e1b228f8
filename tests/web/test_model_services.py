"""Presets, secret headers and clouds, in the Models page and the API."""

import pytest
from django.test import Client

from aftermath.accounts.models import Token
from aftermath.endpoints.models import Endpoint
from aftermath.endpoints.presets import PRESETS
from aftermath.endpoints.resolving import is_priced, resolve
from aftermath_suites.problems import BadInput
from support.stored import played

SECRET = "gateway-7c1e55d09b"
NEW = "/settings/models/new/"


@pytest.fixture
def api(admin):
    client = Client(headers={"Authorization": f"Bearer {Token.issue(admin.user, 'test')}"})
    return lambda method, path="", **body: getattr(client, method)(
        f"/api/v1/models{path}", body or None, content_type="application/json"
    )


def test_each_preset_fills_in_a_form_that_can_be_saved(admin):
    for name, preset in PRESETS.items():
        if name == "service":
            continue
        form = admin.get(NEW, {"preset": name}).context["form"]
        given = {"provider": form["provider"].value(), "model": name, "concurrency": 1}
        url = form["base_url"].value()
        if url != url.lower():
            assert "with your own" in admin.post(NEW, given | {"base_url": url}).text
            assert "needs a URL" in admin.post(NEW, given).text
        admin.post(NEW, given | {"base_url": url.replace("REGION", "us-east-1").lower()})

        assert resolve(f"{preset.provider}/{name}", {}).signs_in == (url != url.lower())


def test_the_machines_credentials_go_to_no_other_address(db):
    for url in ("https://a.openai.azure.com.evil.test/", "https://evil.test/a.openai.azure.com/"):
        assert not Endpoint(provider="azure", base_url=url).signs_in


def test_a_stored_model_gets_its_own_headers_and_query_and_not_the_environments(admin, api, model, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Other: ambient")
    url = f"{model.base_url('openai')}?api-version=X"
    made = api("post", model="m", base_url=url, headers={"X-Gateway": SECRET})

    played(agents=["openai/m"], mediators=["none"])

    sent = model.requests[0]
    assert (made.status_code, made.json()["has_headers"], sent.path[-14:]) == (201, True, "?api-version=X")
    assert (sent.headers["x-gateway"], "x-other" in sent.headers) == (SECRET, False)
    shown = [
        made,
        api("get"),
        admin.get(f"/settings/models/{made.json()['id']}/"),
        admin.post(NEW, {"headers": SECRET}),
    ]
    assert SECRET not in "".join(each.text for each in shown) + str(list(Endpoint.objects.values()))


def test_saved_headers_are_kept_forgotten_and_never_sent_to_a_new_address(api):
    given = {"model": "m", "base_url": "https://one.test/v1"}
    path = f"/{api('post', **given, headers={'X-Gateway': SECRET}).json()['id']}"
    moved = given | {"base_url": "https://two.test/v1"}

    assert api("put", path, **given, concurrency=3).json()["has_headers"]
    assert "Enter the headers again" in api("put", path, **moved).json()["problems"][0]["message"]
    assert not api("put", path, **moved, forget=True).json()["has_headers"]
    assert api("post", **moved).status_code == 400
    assert (api("delete", path).status_code, api("get").json()["items"]) == (204, [])


@pytest.mark.parametrize("headers", [{"Host": "other.test"}, {"a b": "c"}, {"X": "é"}])
def test_a_bad_header_is_refused(api, headers):
    assert api("post", model="m", headers=headers).status_code == 400


def test_a_model_from_the_environment_has_its_own_providers_headers_and_prices(db, monkeypatch):
    given = {"OPENAI_BASE_URL": "https://api.deepseek.com", "GEMINI_API_KEY": "dummy", "OPENAI_CUSTOM_HEADERS": "A: b"}
    for name, value in given.items():
        monkeypatch.setenv(name, value)

    assert (resolve("openai/m", {}).headers, resolve("gemini/m", {}).headers) == ({"A": "b"}, {})
    assert is_priced("openai/deepseek-chat")


@pytest.mark.parametrize(
    ("provider", "variable", "part"),
    [
        ("bedrock", "AWS_REGION", "//bedrock-runtime.kiln.amazonaws.com"),
        ("vertex", "ANTHROPIC_VERTEX_PROJECT_ID", "/v1/projects/kiln/locations/"),
        ("foundry", "ANTHROPIC_FOUNDRY_RESOURCE", "//kiln.services.ai.azure.com/anthropic"),
    ],
)
def test_a_clouds_url_is_made_from_its_usual_variable(db, monkeypatch, provider, variable, part):
    for name in (variable, "AWS_DEFAULT_REGION"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(BadInput, match=f"needs {variable}, or ANTHROPIC_"):
        resolve(f"{provider}/m", {})

    monkeypatch.setenv(variable, "kiln")

    assert part in resolve(f"{provider}/m", {}).base_url
