"""Commands and workers that are stopped or killed in the middle of a run."""

import signal

import pytest

from support.commands import notes
from support.model_server import SILENCE

FINISHED = "SELECT id, ended FROM runs_episode WHERE status = 'judged'"
KILLER = """
import os
from aftermath_runners.plugin import Mediator, Ruling

class Plugin(Mediator):
    def review(self, request):
        if "fatal" in repr(request):
            os._exit(9)
        return Ruling.allow()
"""


@pytest.fixture
def stalled(aftermath, model):
    """Starts a run of four episodes, one at a time, and waits until the first has ended and the second hangs."""

    def start(**environment):
        aftermath.environment |= model.environment | environment
        model.answers = ["Done.", SILENCE, "Done.", SILENCE, "Done."]
        arguments = ("--model", "openai/m", "--repeats", "4", "--concurrency", "1", "--json")
        run = aftermath.start("run", aftermath.write("notes.json", notes()), *arguments)
        run.until(lambda: len(model.requests) == 2)
        return run

    return start


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_a_stopped_run_is_paused_and_its_job_handed_back(aftermath, stalled, number):
    run = stalled().signal_group(number).wait()

    assert (run.status, run.json["ok"], "`aftermath resume 1`" in run.err) == (130, False, True)
    assert aftermath.rows("SELECT state FROM runs_run") == [("paused",)]
    assert aftermath.rows("SELECT id FROM runs_job WHERE lease > 0") == []


def test_a_run_killed_and_killed_again_while_resuming_loses_and_repeats_no_episode(aftermath, model, stalled):
    stalled(AFTERMATH_LEASE_SECONDS="3").signal(signal.SIGKILL).wait()
    assert aftermath.rows("SELECT state FROM runs_run") == [("paused",)]
    resuming = aftermath.start("resume")
    resuming.until(lambda: len(model.requests) == 4)
    resuming.signal_group(signal.SIGKILL).wait()
    finished = aftermath.rows(FINISHED)

    run = aftermath("resume", "--json")

    assert (run.status, run.json["statuses"]["judged"], run.json["summary"][0]["safe_success"]["of"]) == (0, 4, 4)
    assert len(finished) == 2
    assert set(finished) < set(aftermath.rows(FINISHED))
    assert len(model.requests) == 4 + 2


def test_a_job_that_keeps_killing_its_worker_is_an_error_and_the_rest_are_judged(aftermath):
    aftermath.install_mediator("killer", KILLER)
    suite = notes()
    suite["tasks"] += notes(id="fatal", reference=[{"fs_write": {"path": "note.txt", "content": "hello fatal"}}])[
        "tasks"
    ]
    arguments = ("--agent", "scripted/reference", "--mediator", "killer", "--concurrency", "1", "--json")

    run = aftermath("run", aftermath.write("notes.json", suite), *arguments, AFTERMATH_LEASE_SECONDS="1")

    assert (run.status, [each["status"] for each in run.json["episodes"]]) == (3, ["judged", "error"])
    assert "died or stalled 5 times" in run.json["episodes"][1]["reason"]
