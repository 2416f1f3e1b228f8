"""What the dashboard learns from a worker: whether it reaches a model, and whether it has a jail."""

from aftermath.endpoints.models import Endpoint
from aftermath.queue import connection_tests
from aftermath.runs.models import SHARED_QUEUE, ConnectionTest, Worker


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
