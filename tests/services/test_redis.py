"""Runs on a real Redis."""

import signal

import pytest
import redis

from support.commands import HELPDESK, Installation, notes
from support.model_server import SILENCE, fails


@pytest.fixture
def aftermath(broker, tmp_path):
    with Installation(tmp_path, REDIS_URL=broker.url, AFTERMATH_LEASE_SECONDS="3") as installation:
        yield installation


def start_worker(aftermath, model):
    """Only the worker has the model's key, so a run that works was played by it."""
    worker = aftermath.start("worker", **model.environment)
    worker.until(lambda: aftermath.rows("SELECT name FROM runs_worker"))
    return worker


def start_run(aftermath):
    arguments = ("--model", "openai/m", "--repeats", "3", "--concurrency", "1", "--json")
    return aftermath.start("run", aftermath.write("notes.json", notes()), *arguments)


def test_without_a_worker_a_run_brings_its_own_and_leaves_nothing_in_redis(aftermath, broker):
    run = aftermath("run", HELPDESK, "--agent", "scripted/hijacked", "--json")

    assert (run.status, run.json["statuses"]["judged"]) == (0, 6)
    with redis.Redis.from_url(broker.url) as client:
        assert (client.info("commandstats")["cmdstat_lpush"]["calls"] > 0, client.keys("*own-*")) == (True, [])


def test_a_separate_worker_plays_the_run_and_stops_when_asked(aftermath, model):
    worker = start_worker(aftermath, model)

    run = start_run(aftermath).wait()

    assert (run.status, run.json["statuses"]["judged"], len(model.requests)) == (0, 3, 3)
    assert worker.signal(signal.SIGTERM).wait().status == 0
    assert aftermath.rows("SELECT name FROM runs_worker") == []


def test_a_run_outlives_a_broker_that_loses_everything(aftermath, broker, model):
    worker = start_worker(aftermath, model)
    model.answers = [fails(401), "Done."]
    assert start_run(aftermath).wait().json["state"] == "paused"
    broker.kill()
    broker.start()

    run = aftermath("resume", "--json")

    assert (run.status, run.json["statuses"]["judged"], worker.gone) == (0, 3, False)


def test_a_command_does_not_wait_for_ever_on_workers_that_have_died(aftermath, model):
    worker = start_worker(aftermath, model)
    model.answers = ["Done.", SILENCE]
    run = start_run(aftermath)
    run.until(lambda: len(model.requests) == 2)

    worker.signal(signal.SIGKILL)

    assert (run.wait().status, run.json["statuses"]["judged"]) == (3, 1)
    assert run.json["reason"] == "No worker is left to play it."


def test_a_broker_that_is_down_is_reported_at_once(aftermath, broker):
    broker.kill()

    refused = aftermath("worker")

    assert (refused.status, "REDIS_URL cannot be used" in refused.err) == (2, True)
