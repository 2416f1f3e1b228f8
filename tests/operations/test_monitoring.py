"""Metrics, the workers page, and logs."""

import json
import logging
import socket
import time

import pytest
from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from aftermath.accounts.models import Token, User
from aftermath.operations import fleet
from aftermath.operations.logs import JsonLines
from aftermath.operations.sweeping import Changes, Sweeper
from aftermath.runs.control import pause
from aftermath.runs.launch.launching import Launch, launch
from aftermath.runs.models import SHARED_QUEUE, Job, Run, Worker
from support.commands import eventually
from support.stored import played, stored

pytestmark = pytest.mark.django_db
HOUR = 3600


def queued():
    return launch(Launch([stored()], ["scripted/idle"], ["none"]))


def seen(name, ago, queue=SHARED_QUEUE):
    Worker.objects.update_or_create(name=name, defaults={"queue": queue, "seen": time.time() - ago})


def scrape(token):
    return Client().get("/metrics", headers={"Authorization": f"Bearer {token}"})


def test_metrics_count_what_is_stored():
    played()
    first, second = queued().jobs.all()[:2]
    Job.objects.filter(pk=first.pk).update(lease=time.time() + HOUR)
    Job.objects.filter(pk=second.pk).update(lease=time.time() - HOUR)
    seen("a.test:1", -HOUR), seen("b.test:1", HOUR)

    families = text_string_to_metric_families(scrape(Token.issue(User.objects.create_user("monitor"), "m")).text)
    values = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}

    assert [values["aftermath_jobs", state] for state in ("playing", "lapsed", "queued")] == [1, 1, 4]
    assert [values["aftermath_runs", state] for state in ("running", "finished", "paused")] == [1, 1, 0]
    assert [values["aftermath_episodes", status] for status in ("judged", "pending")] == [12, 6]
    assert (values["aftermath_processes", "worker"], values[("aftermath_harmed_episodes",)]) == (1, 5)


def test_metrics_are_closed_to_a_wrong_token_and_to_a_disabled_user():
    disabled = Token.issue(User.objects.create_user("gone", is_active=False), "m")

    assert [scrape(token).status_code for token in ("", "aft_wrong", disabled)] == [401] * 3


def test_the_workers_page_warns_only_while_jobs_wait_for_nobody():
    client = Client()
    client.force_login(User.objects.create_user("dana", role="admin"), "django.contrib.auth.backends.ModelBackend")
    seen("a.test:1", HOUR), seen("a.test:2", -HOUR, fleet.SWEEPER)
    idle = client.get("/settings/workers/").text
    queued()
    stalled = client.get("/settings/workers/").text
    seen("a.test:1", -HOUR)
    working = client.get("/settings/workers/").text

    assert ["no worker is alive" in page for page in (idle, stalled, working)] == [False, True, False]
    assert [">silent<" in page for page in (stalled, working)] == [True, False]


def test_health_needs_a_living_process_of_that_role_on_this_host():
    here = socket.gethostname()
    seen("elsewhere.test:1", -HOUR), seen(f"{here}:1", HOUR), seen(f"{here}:2", -HOUR, fleet.SWEEPER)

    assert (fleet.alive_here(fleet.WORKER), fleet.alive_here(fleet.SWEEPER)) == (False, True)


def test_the_sweeper_logs_each_change_once(caplog):
    played()
    changes, run = Changes(), queued()
    seen("a.test:1", -HOUR)

    with caplog.at_level(logging.INFO, "aftermath"):
        changes.log(), changes.log()
        pause(Run.objects.all(), "The key was refused."), seen("a.test:1", HOUR)
        changes.log(), changes.log()

    assert [(record.levelname, record.getMessage()) for record in caplog.records] == [
        ("INFO", f"{run} is running"),
        ("INFO", "The worker a.test:1 is alive"),
        ("WARNING", f"{run} is paused"),
        ("WARNING", "The worker a.test:1 is silent"),
    ]


def test_the_sweeper_sends_hints_only_while_a_worker_could_take_them(settings):
    def messages():
        return set((settings.HOME / "queue").glob("*.msg"))

    queued()
    sweeper, before = Sweeper(), messages()
    sweeper.once()
    alone = messages() - before
    seen("a.test:1", -HOUR)
    sweeper.once()

    assert (alone, len(messages() - before)) == (set(), 1)


def test_the_sweeper_pauses_the_run_of_a_command_that_died(settings):
    settings.LEASE_SECONDS = 0.01
    Run.objects.filter(pk=queued().pk).update(queue="own-1")
    seen("a.test:1", HOUR, "own-1")
    sweeper = Sweeper()

    eventually(lambda: sweeper.once() or Run.objects.get().state == "paused")

    assert "interrupted" in Run.objects.get().reason


def test_a_log_record_is_one_line_whatever_it_holds():
    fault = ValueError("first\nsecond")
    stated = {"msg": "odd\n\x1b\ud83d", "levelname": "ERROR", "exc_info": (ValueError, fault, None)}

    line = JsonLines().format(logging.makeLogRecord(stated | {"run": 3, "request": "GET /sign-in/token/"}))

    assert (line.isprintable(), "token" in line) == (True, False)
    assert json.loads(line).items() >= {"format": 1, "level": "error", "message": stated["msg"], "run": 3}.items()
    assert "first\nsecond" in json.loads(line)["exc_info"]
