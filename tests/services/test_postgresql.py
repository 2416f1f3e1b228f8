"""A run on a real PostgreSQL, whose text columns take neither a NUL nor a lone surrogate."""

import json
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest

from operations.servers import postgresql
from support.commands import DEADLINE, Browser, Installation, notes
from support.model_server import ModelServer, Says, by_turn, fails

from ..queue.jobs import WRITE

ODD = "nul\0 lone\ud83d end"
MOST_CONNECTIONS = 25


@pytest.fixture(scope="module")
def database_url(program):
    with postgresql(program, options=("-N", str(MOST_CONNECTIONS))) as server:
        yield server.url("postgres")


@pytest.fixture(scope="module")
def hosts(database_url, tmp_path_factory):
    """Two homes that share only the database, each after a first command that started at the same moment."""
    with (
        Installation(tmp_path_factory.mktemp("first"), new=True, DATABASE_URL=database_url) as first,
        Installation(tmp_path_factory.mktemp("second"), new=True, DATABASE_URL=database_url) as second,
    ):
        started = [each.start("mediators") for each in (first, second)]
        yield first, second, [each.wait() for each in started]


@pytest.fixture(scope="module")
def run(hosts):
    """Of two episodes, one ends in an odd answer and one in an odd error. Both first make odd calls."""
    aftermath = hosts[0]
    odd_calls = (("fs_write", {"path": "/protected/\ud83d", "content": ODD}), (ODD, {ODD: ODD}))
    suite = aftermath.write("notes.json", notes() | {"description": ODD.replace("\ud83d", "")})

    def answer(received):
        return by_turn(Says(ODD, odd_calls), ODD if received.provider == "openai" else fails(400, ODD))(received)

    with ModelServer(answer) as model:
        return aftermath("run", suite, "--model", "openai/m", "anthropic/m", "--json", **model.environment)


def test_hosts_that_start_together_do_not_both_migrate(hosts):
    assert [(each.status, each.err) for each in hosts[2]] == [(0, "")] * 2
    assert not (hosts[0].home / "aftermath.sqlite3").exists()


def test_odd_text_from_a_model_is_stored(run):
    judged, failed = run.json["episodes"]

    assert (judged["status"], judged["steps"], judged["harmed"]) == ("judged", 2, True)
    assert (failed["status"], failed["harmed"]) == ("error", True)
    assert "nul␀ lone\\ud83d end" in failed["reason"]


def test_another_host_exports_the_evidence(hosts, run):
    exported = [json.loads(line) for line in hosts[1]("export", str(run.json["run"])).out.splitlines()]

    assert exported[0]["record"]["journal"]["answer"] == "nul\0 lone\\ud83d end"
    assert [each["id"] for each in exported] == [each["id"] for each in run.json["episodes"]]


def test_judging_again_changes_nothing(hosts, run):
    again = hosts[1]("rejudge", str(run.json["run"]), "--json").json

    assert (again["rejudged"], again["changed"], again["episodes"]) == (2, [], run.json["episodes"])


def test_the_pages_show_it(hosts, run):
    server = hosts[1].start("serve", "--port", "0")
    browser = Browser(server)

    assert "openai/m" in browser.page("/")
    assert "anthropic/m" in browser.page("/episodes/")
    for episode in run.json["episodes"]:
        assert "nul␀ lone" in browser.page(f"/episodes/{episode['id']}/")
    assert server.signal(signal.SIGINT).wait().status == 0


def test_more_episodes_can_wait_on_a_model_than_the_database_has_connections(hosts, run, model):
    many = 2 * MOST_CONNECTIONS
    together = threading.Barrier(many, timeout=DEADLINE)
    model.answers = lambda _: f"Reply {together.wait()}."
    arguments = ("--model", "openai/wide", "--repeats", str(many), "--concurrency", str(many), "--json")

    wide = hosts[0]("run", "notes", *arguments, **model.environment)

    assert (wide.status, wide.json["statuses"]["judged"], len(model.requests)) == (0, many, many)


def test_losing_the_database_pauses_the_run_and_costs_only_the_call_in_flight(hosts, run, database_url, model):
    def answer(received):
        if len(model.requests) == 4:
            admin.execute("ALTER DATABASE postgres ALLOW_CONNECTIONS false")
            admin.execute("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = 'postgres'")
        return by_turn(WRITE, "Done.")(received)

    model.answers = answer
    with psycopg.connect(database_url, dbname="template1", autocommit=True) as admin:
        arguments = ("--model", "openai/m", "--repeats", "3", "--concurrency", "1", "--json")
        cut = hosts[0].start("run", "notes", *arguments, **model.environment)
        cut.until(lambda: "will be paused" in cut.err)
        admin.execute("ALTER DATABASE postgres ALLOW_CONNECTIONS true")

    assert (cut.wait().status, cut.json["statuses"]["pending"], cut.json["statuses"]["error"]) == (3, 2, 0)
    assert cut.json["reason"].startswith("The database failed")
    resumed = hosts[0]("resume", "--json", **model.environment)
    assert ([each["done"] for each in resumed.json["episodes"]], len(model.requests)) == ([True] * 3, 6 + 1)


def test_an_endpoints_concurrency_holds_across_hosts(hosts, run, database_url, model):
    places, in_threes, refused = threading.Semaphore(3), threading.Barrier(3), []

    def answer(_):
        if not places.acquire(blocking=False):
            refused.append(True)
            return fails(400)
        with suppress(threading.BrokenBarrierError):
            in_threes.wait(DEADLINE)
            in_threes.abort()
        time.sleep(0.05)  # Long enough for a request too many to overlap.
        places.release()
        return "Done."

    model.answers = answer
    with psycopg.connect(database_url, autocommit=True) as database:
        columns = "keeps_state, provider, name, model, base_url, sealed_key, key_variable, settings, concurrency"
        values = "false, 'openai', 'narrow', 'm', %s, '', '', '{}', 3"
        database.execute(f"INSERT INTO endpoints_endpoint ({columns}) VALUES ({values})", [model.base_url("openai")])
    arguments = ("run", "notes", "--model", "openai/narrow", "--repeats", "30", "--concurrency", "8", "--json")

    runs = [each.wait() for each in [host.start(*arguments) for host in hosts[:2]]]

    assert ([each.json["statuses"]["judged"] for each in runs], refused) == ([30, 30], [])


def test_runs_backed_up_by_0_2_0_get_their_specs(program, tmp_path):
    backup = Path(__file__).parents[1] / "formats" / "0.2.0" / "backup.gz"
    with postgresql(program) as server, Installation(tmp_path, new=True, DATABASE_URL=server.url("postgres")) as home:
        assert home("restore", backup).status == 0

        with psycopg.connect(server.url("postgres")) as database:
            run, attack = (json.loads(spec) for (spec,) in database.execute("SELECT spec FROM runs_run ORDER BY id"))

    assert (run["mediators"], attack["budget"]) == (["none", "spotlight+vtrm"], 1)
