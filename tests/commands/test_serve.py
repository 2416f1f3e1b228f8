import signal
import socket
from urllib.request import ProxyHandler, build_opener

import pytest

from support.commands import Browser, Installation, notes
from support.model_server import SILENCE

STATES = "SELECT state FROM runs_run ORDER BY id"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("served"), AFTERMATH_LEASE_SECONDS="2") as aftermath:
        server = aftermath.start("serve", "--port", "0")
        yield aftermath, server, Browser(server)


def test_the_printed_link_signs_in(served):
    assert "Sign out" in served[2].first_page


def test_healthz_needs_no_sign_in(served):
    with build_opener(ProxyHandler({})).open(f"{served[2].address}/healthz") as response:
        assert (response.status, response.read()) == (200, b"ok\n")


def test_a_first_start_puts_results_on_the_leaderboard(served):
    aftermath, server, browser = served

    server.until(lambda: aftermath.rows(STATES)[0] == ("finished",))

    assert aftermath.rows("SELECT DISTINCT status FROM runs_episode WHERE run_id = 1") == [("judged",)]
    assert "scripted/hijacked" in browser.page("/")


def test_the_run_of_a_command_that_died_with_its_worker_does_not_stay_running(served, model):
    aftermath, server, _ = served
    model.answers = [SILENCE]
    run = aftermath.start("run", aftermath.write("notes.json", notes()), "--model", "openai/m", **model.environment)
    run.until(lambda: model.requests)

    run.signal_group(signal.SIGKILL)
    server.until(lambda: aftermath.rows(STATES)[-1] == ("paused",))

    assert "interrupted" in aftermath.rows("SELECT reason FROM runs_run ORDER BY id")[-1][0]


def serving(aftermath):
    server = aftermath.start("serve", "--port", "0")
    server.until(lambda: aftermath.rows("SELECT name FROM runs_worker"))
    return server


def test_ctrl_c_leaves_no_process_behind(aftermath):
    server = serving(aftermath).signal_group(signal.SIGINT).wait()

    assert (server.status, "Traceback" in server.err) == (0, False)
    assert aftermath.rows("SELECT id FROM runs_job WHERE lease > 0") == []


def test_a_killed_server_takes_its_worker_with_it(aftermath):
    serving(aftermath).signal(signal.SIGKILL).wait()

    assert aftermath.rows("SELECT name FROM runs_worker") == []
    assert aftermath.rows(STATES) != [("paused",)]


def test_a_port_in_use_is_refused_before_anything_starts(aftermath):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = aftermath("serve", "--port", str(taken.getsockname()[1]))

    assert (refused.status, "choose another with --port" in refused.err, aftermath.rows(STATES)) == (2, True, [])


@pytest.mark.parametrize(
    ("arguments", "environment", "cause"),
    [
        (["--host", "127.0.0.2"], {}, "--host needs AFTERMATH_URL"),
        ([], {"AFTERMATH_URL": "https://example.test/aftermath"}, "with no path"),
        ([], {"DATABASE_URL": "postgres://me:pa/ss@db.test/aftermath"}, "percent-encode any password"),
        ([], {"AFTERMATH_LOG_FORMAT": "xml"}, "AFTERMATH_LOG_FORMAT must be one of plain, json"),
    ],
)
def test_a_bad_setting_is_refused(aftermath, arguments, environment, cause):
    refused = aftermath("serve", "--port", "0", *arguments, **environment)

    assert (refused.status, cause in refused.err) == (2, True)
