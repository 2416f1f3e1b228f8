"""What the dashboard learns from a worker: whether it reaches a model, and whether it has a jail."""

import re
from urllib.parse import urlencode

from aftermath.endpoints.models import Endpoint
from aftermath.queue import connection_tests
from aftermath.runs.models import SHARED_QUEUE, ConnectionTest, Worker
from support.commands import Browser, Installation
from support.model_server import KEY, calls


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
        browser = Browser(aftermath.start("serve", "--dashboard-only", "--port", "0"))
        worker = aftermath.start("worker", OUR_API_KEY=KEY, PATH=str(tmp_path))

        def post(path, **fields):
            token = re.search(r'csrfmiddlewaretoken" value="(\w+)', browser.page("/settings/models/new/"))[1]
            return browser.page(path, urlencode(fields | {"csrfmiddlewaretoken": token}).encode())

        stored = {"provider": "openai", "model": "m", "concurrency": 1, "key_variable": "OUR_API_KEY"}
        post("/settings/models/new/", base_url=model.base_url("openai"), **stored)
        worker.until(lambda: aftermath.rows("SELECT 1 FROM runs_worker WHERE jail_fault IS NOT NULL"))

        assert "made a tool call. (Tested by the worker" in post("/settings/models/1/test/")
        assert [each.headers["authorization"] for each in model.requests] == [f"Bearer {KEY}"]
        assert re.search("has no jail, .* bwrap is not installed", browser.page("/settings/workers/"))
