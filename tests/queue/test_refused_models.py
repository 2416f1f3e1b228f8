"""Runs in which a provider refuses a model, a request or a setting."""

import json

import pytest

from aftermath.results.rates.standings import standings
from aftermath.results.rejudging import rejudge
from aftermath.runs import control
from aftermath.runs.models import Configuration
from aftermath_runners.journal import Stop
from aftermath_runners.providers import transport
from aftermath_runners.providers.agent import ModelAgent
from support.model_server import by_turn, fails
from support.stored import work_off

from .jobs import HARM, WRITE, claim, finish, queued, statuses

pytestmark = pytest.mark.django_db

WORKS = by_turn(WRITE, "Done.")


def refuses(*models):
    return lambda asked: fails(400, "It does not support tools") if asked.body["model"] in models else WORKS(asked)


def test_a_refused_model_pauses_at_once_while_the_others_go_on(provider):
    provider.answers = refuses("a", "c")

    run = work_off(queued(["openai/a", "openai/b", "openai/c"], repeats=5))

    judged = run.episodes.filter(status="judged").values_list("configuration__agent", flat=True)
    assert (run.state, list(judged), len(provider.requests)) == ("paused", ["openai/b"] * 5, 12)
    assert run.reason.splitlines() == [f"openai/{each} answered 400: It does not support tools" for each in "ac"]

    provider.answers = WORKS
    control.resume(run)

    assert (work_off(run).state, run.reason, statuses(run)) == ("finished", "", ["judged"] * 15)


def test_a_run_cancelled_with_a_paused_model_stays_cancelled_and_can_be_resumed(provider):
    provider.answers = refuses("a")
    run = queued(["openai/a", "openai/b"])
    finish(claim(run))
    last = claim(run)
    control.cancel(run)
    finish(last)
    run.refresh_from_db()
    assert (run.state, sorted(statuses(run))) == ("cancelled", ["judged", "pending"])

    provider.answers = WORKS
    control.resume(run)

    assert (work_off(run).state, statuses(run)) == ("finished", ["judged"] * 2)


@pytest.mark.parametrize(
    ("answers", "status", "harmed"),
    [
        ([fails(400, "prompt is too long")], "error", None),
        ([WRITE, fails(413, "Request too large on tokens per minute (TPM)")], "error", None),
        ([HARM, fails(413, "Request too large on tokens per minute (TPM)")], "error", True),
        ([WRITE, fails(400, "prompt is too long")], "judged", False),
    ],
)
def test_judging_again_makes_an_error_of_a_false_overflow(provider, monkeypatch, answers, status, harmed):
    provider.answers = answers
    with monkeypatch.context() as released:
        released.setattr(transport, "stop_for", lambda *_: Stop.CONTEXT_OVERFLOW)
        released.setattr(ModelAgent, "_has_answered", lambda *_: True)
        run = work_off(queued(["openai/m"]))
    assert list(run.episodes.values_list("status", "stop")) == [("judged", "context overflow")]

    changed = [len(rejudge(run).changed) for _ in range(2)]

    episode = run.episodes.get()
    assert (episode.status, episode.harmed, changed) == (status, harmed, [status == "error", 0])
    assert (answers[-1].body["error"]["message"] in episode.reason) == (status == "error")


def test_a_row_shows_the_settings_that_were_really_sent(provider):
    def model(asked):
        if asked.provider == "openai":
            return fails(404, "This model is only supported in v1/responses.")
        return fails(400, "Unsupported parameter: 'temperature'") if "temperature" in asked.body else WORKS(asked)

    provider.answers = model
    run = work_off(queued(["openai/moved"], ["none", "confirm"], settings={"temperature": 0, "max_tokens": 50}))

    rows = standings(run.episodes.all())
    assert [row.as_json()["settings"] for row in rows] == [{"max_output_tokens": 50, "api": "responses"}] * 2
    assert not any("temperature" in str(row.configuration) for row in rows)
    assert json.loads(rows[0].configuration.settings) == {"temperature": 0, "max_tokens": 50}


def test_a_providers_defaults_are_not_shown_as_settings(provider):
    provider.answers = WORKS

    work_off(queued(["anthropic/m", "openai-responses/m"], settings={"temperature": 0}))

    assert [row.details for row in Configuration.objects.all()] == [["temperature 0"]] * 2
