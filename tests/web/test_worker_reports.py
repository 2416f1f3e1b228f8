"""What the dashboard learns from a worker: whether it reaches a model, and whether it has a jail."""

import re
import sys

from aftermath.endpoints.models import Endpoint
from aftermath.queue import connection_tests
from aftermath.runs.models import SHARED_QUEUE, ConnectionTest, Worker
from support.commands import Installation, Process
from support.model_server import KEY, calls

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
