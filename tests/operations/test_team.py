"""An embedded installation moves to the compose file's services, which run as plain processes. In order."""

import json
import re
import signal
import threading
from types import SimpleNamespace
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import pytest
from prometheus_client.parser import text_string_to_metric_families

from support.commands import DEADLINE, HELPDESK, Installation, notes
from support.model_server import ModelServer

from .compose import SECRETS, deployed
from .tables import contents

THREADS = 2


@pytest.fixture(scope="module")
def provider():
    with ModelServer() as server:
        yield server


@pytest.fixture(scope="module")
def team(program, provider, tmp_path_factory):
    settings = provider.environment | {"AFTERMATH_WORKER_THREADS": str(THREADS)}
    with deployed(program, tmp_path_factory.mktemp("team"), **settings) as team:
        yield team


@pytest.fixture(scope="module")
def moved(team, tmp_path_factory):
    folder = tmp_path_factory.mktemp("embedded")
    with Installation(folder, AFTERMATH_SECRET_KEY=SECRETS["AFTERMATH_SECRET_KEY"]) as old:
        suites = HELPDESK, old.write("notes.json", notes())
        assert old("run", *suites, "--agent", "scripted/hijacked", "--mediator", "none", "vtrm").status == 0
        token = old("user", "dana", "--role", "admin", "--token").out.strip()
        assert old("backup", "old.backup").status == 0
    restored = team.start("sweeper", "sh", "-c", f"aftermath restore - < '{folder}/old.backup'").wait()
    assert (restored.status, "warning" in restored.err) == (0, False), restored.err
    return SimpleNamespace(old=old, token=token)


@pytest.fixture(scope="module")
def up(team, moved):
    web, sweeper = team.start("web"), team.start("sweeper")
    web.until(lambda: "The dashboard is ready" in web.err)
    started = SimpleNamespace(web=web, sweeper=sweeper, workers=[team.start("worker"), team.start("worker")])
    for process in (*started.workers, started.sweeper):
        process.until(lambda: len(team.rows("SELECT name FROM runs_worker")) == 3)
    return started


@pytest.fixture(scope="module")
def fetch(team, moved, up):
    opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())

    def fetch(path, document=None):
        headers = {"Authorization": f"Bearer {moved.token}", "Content-Type": "application/json"}
        request = Request(team.address + path, document and json.dumps(document).encode(), headers)
        with opener.open(request, timeout=DEADLINE) as response:
            return response.read().decode()

    return fetch


def logged(process):
    return [json.loads(line) for line in process.err.splitlines()]


def test_moving_to_postgresql_and_back_changes_no_value(team, moved, tmp_path):
    assert team.start("sweeper", "aftermath", "backup", tmp_path / "team.backup").wait().status == 0
    with Installation(tmp_path, new=True) as back:
        assert back("restore", "team.backup").status == 0

    assert contents(back) == contents(moved.old)
    assert len(contents(back)["runs_evidence"]) == 14


def test_every_health_check_passes(team, up):
    unhealthy = [name for name in ("postgres", "redis", "web", "worker", "sweeper") if not team.healthy(name)]

    assert unhealthy == []


def test_two_workers_that_share_no_folder_play_one_run(team, up, fetch, provider):
    # No reply comes until more requests wait than one worker has threads.
    together = threading.Barrier(2 * THREADS, timeout=DEADLINE)
    provider.answers = lambda _: f"Reply {together.wait()}."
    wanted = {"suites": ["notes"], "agents": ["openai/m"], "mediators": ["none", "vtrm"], "repeats": 4 * THREADS}

    run = json.loads(fetch("/api/v1/runs", wanted))["run"]
    up.sweeper.until(lambda: f"Run {run} is finished" in up.sweeper.err)

    assert team.rows(f"SELECT status, count(*) FROM runs_episode WHERE run_id = {run} GROUP BY 1") == [("judged", 16)]
    assert (run, len(provider.requests)) == (2, 4 * THREADS)


def test_one_scrape_covers_every_process(fetch):
    families = text_string_to_metric_families(fetch("/metrics"))
    processes = next(family for family in families if family.name == "aftermath_processes")

    assert {each.labels["role"]: each.value for each in processes.samples} == {"worker": 2, "sweeper": 1, "private": 0}


def test_a_sign_in_link_works_and_never_reaches_the_log(team, up, fetch):
    link = team.start("web", "aftermath", "user", "dana").wait().out.strip()

    assert "Set a password" in fetch(link.removeprefix(team.address))
    assert "scripted/hijacked" in fetch("/")
    assert len(re.findall(">alive<", fetch("/settings/workers/"))) == 3
    up.web.until(lambda: "/settings/workers/" in up.web.err)
    assert ("/sign-in/<str:token>/", 302) in [(line.get("route"), line.get("status")) for line in logged(up.web)]
    assert re.fullmatch(r"The dashboard is listening at http://127\.0\.0\.1:\d+/\n", up.web.out)
    assert link.split("/")[-2] not in up.web.err


def test_each_service_stops_when_asked_and_is_then_unhealthy(team, up):
    assert [worker.signal(signal.SIGTERM).wait().status for worker in up.workers] == [0, 0]
    up.sweeper.until(lambda: up.sweeper.err.count("is stopped") == 2)
    assert not team.healthy("worker")

    assert [each.signal(signal.SIGTERM).wait().status for each in (up.sweeper, up.web)] == [0, 0]
    assert (team.healthy("web"), team.rows("SELECT name FROM runs_worker")) == (False, [])
    assert [line["state"] for line in logged(up.sweeper) if "worker" in line] == ["alive"] * 2 + ["stopped"] * 2
