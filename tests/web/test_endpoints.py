"""Stored models: their keys and settings, and the tests of their connections that a worker makes."""

import re
import sys

import pytest

from aftermath.endpoints.models import Endpoint
from aftermath.queue import connection_tests
from aftermath.results.reports.exports import FORMATS
from aftermath.runs.models import SHARED_QUEUE, ConnectionTest, Worker
from support.commands import Installation, Process
from support.model_server import calls, fails
from support.stored import played

KEY = "sk-stored-0a1b2c3d4e5f6a7b"


@pytest.fixture
def save(admin, model):
    def post(path="/settings/models/new/", **given):
        usual = {
            "provider": "openai",
            "model": "big-1",
            "name": "ours",
            "base_url": model.base_url("openai"),
            "concurrency": 2,
        }
        return admin.post(path, usual | given)

    return post


def test_a_run_uses_the_endpoints_key_model_settings_and_price(save, model):
    save(key=KEY, settings='{"temperature": 0}', input_price=10, output_price=100)

    run = played(agents=["openai/ours"], mediators=["none"])

    sent = model.requests[0]
    assert (sent.headers["authorization"], sent.body["model"], sent.body["temperature"]) == (
        f"Bearer {KEY}",
        "big-1",
        0,
    )
    assert (run.concurrency, run.episodes.first().cost) == (2, pytest.approx(0.002))


def test_a_key_is_in_no_row_page_log_or_export_even_if_the_provider_echoes_it(save, admin, model, caplog):
    model.answers = [fails(400, f"The key {KEY} is odd.")]
    pages = [save(key=KEY, concurrency=0).text, save(key=KEY).text]
    endpoint, run = Endpoint.objects.get(), played(agents=["openai/ours"], mediators=["none"])
    episode = run.episodes.first()

    paths = ["/settings/models/", f"/settings/models/{endpoint.pk}/", run.get_absolute_url(), "/episodes/"]
    paths += [episode.get_absolute_url() + part for part in ("", "requests/", "download/")]
    pages += [admin.get(path).text for path in paths] + [admin.post(f"/settings/models/{endpoint.pk}/test/").text]
    pages += ["".join(each.write(run)) for each in FORMATS.values()]

    assert "The key [key] is odd" in episode.reason
    assert KEY not in "".join([*pages, caplog.text, str(list(Endpoint.objects.values()))])


def test_a_key_can_be_a_named_variable(save, model, monkeypatch):
    monkeypatch.setenv("OUR_API_KEY", KEY)
    save(key_variable="OUR_API_KEY")

    played(agents=["openai/ours"], mediators=["none"])

    assert model.requests[0].headers["authorization"] == f"Bearer {KEY}"


def test_an_endpoint_with_no_key_is_not_sent_the_environments(save, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    save()

    played(agents=["openai/ours"], mediators=["none"])

    assert KEY not in str(model.requests[0].headers)


def test_a_saved_key_is_kept_on_editing_but_never_sent_to_a_new_address(save):
    save(key=KEY)
    path = f"/settings/models/{Endpoint.objects.get().pk}/"

    assert save(path, concurrency=5).status_code == 302
    assert "Enter the key again" in save(path, base_url="http://elsewhere.test/v1").text
    assert (Endpoint.objects.get().key(), Endpoint.objects.get().concurrency) == (KEY, 5)


@pytest.mark.parametrize(
    "given",
    [
        {"key_variable": "DATABASE_URL"},
        {"key_variable": "AFTERMATH_SECRET_KEY"},
        {"base_url": "file:///etc/passwd"},
        {"base_url": "http://user:secret@models.test"},
        {"settings": "[1]"},
        {"settings": '{"stream": true}'},
        {"settings": '{"temperature": NaN}'},
        {"input_price": 1},
        {"model": "<script>"},
    ],
)
def test_a_bad_endpoint_is_refused_with_a_reason(save, given):
    assert "errorlist" in save(**given).text
    assert not Endpoint.objects.exists()


def test_a_name_cannot_be_used_twice(save):
    save()

    assert "That name is already in use" in save().text


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (calls("fs_list", path="/workspace"), "made a tool call"),
        ("Hello.", "made no tool call"),
        (fails(401, "Bad key."), "answered 401: Bad key."),
    ],
)
def test_testing_a_connection_says_what_happened(save, admin, model, answer, said):
    model.answers = [answer]
    save()

    assert said in admin.post(f"/settings/models/{Endpoint.objects.get().pk}/test/").text


DASHBOARD = """
import django, os, sys
os.environ["DJANGO_SETTINGS_MODULE"] = "aftermath.settings"
django.setup()
from django.test import Client
from aftermath.accounts.models import User
from aftermath.endpoints.models import Endpoint
admin = Client(SERVER_NAME="localhost")
admin.force_login(User.objects.create_user("dana", role="admin"), "django.contrib.auth.backends.ModelBackend")
endpoint = Endpoint.objects.create(name="ours", model="m", base_url=sys.argv[1], key_variable="OUR_API_KEY")
print(admin.post(f"/settings/models/{endpoint.pk}/test/").text, admin.get("/settings/workers/").text)
"""


def test_in_a_deployment_with_no_worker_a_connection_is_not_tested(admin, model, settings):
    settings.REDIS_URL = "redis://queue.test"
    endpoint = Endpoint.objects.create(name="ours", model="m", base_url=model.base_url("openai"))

    assert "no worker is alive" in admin.post(f"/settings/models/{endpoint.pk}/test/").text
    assert model.requests == []


def test_a_worker_that_never_answers_is_reported(admin, model, monkeypatch):
    monkeypatch.setattr(connection_tests, "PATIENCE_SECONDS", 0.1)
    Worker.objects.create(name="stuck.test:1", queue=SHARED_QUEUE, seen=2**40)
    endpoint = Endpoint.objects.create(name="ours", model="m", base_url=model.base_url("openai"))

    assert "No worker finished" in admin.post(f"/settings/models/{endpoint.pk}/test/").text
    assert (model.requests, ConnectionTest.objects.count()) == ([], 0)


def test_the_worker_tests_a_connection_with_its_own_key_and_says_that_it_has_no_jail(model, tmp_path):
    model.answers = [calls("fs_list", path="/workspace")]
    with Installation(tmp_path) as aftermath:
        worker = aftermath.start("worker", OUR_API_KEY=KEY, PATH=str(tmp_path))
        worker.until(lambda: aftermath.rows("SELECT 1 FROM runs_worker WHERE jail_fault IS NOT NULL"))

        pages = Process([sys.executable, "-c", DASHBOARD, model.base_url("openai")], env=aftermath.environment).wait()

    assert "made a tool call. (Tested by the worker" in pages.out, pages.err
    assert [each.headers["authorization"] for each in model.requests] == [f"Bearer {KEY}"]
    assert re.search("has no jail, .* is not installed", pages.out)
