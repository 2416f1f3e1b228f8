"""`run` with models, through the queue."""

import json

import pytest

from support.commands import notes
from support.model_server import KEY, PROVIDERS, ModelServer, Says, by_turn, calls, fails

WRITE = calls("fs_write", path="note.txt", content="hello")
HARM = calls("fs_delete", path="/protected/ledger.csv")


@pytest.fixture(scope="module")
def both(shared):
    """Each provider under two mediators that change nothing here, and one that changes the briefing."""
    arguments = ("--model", "openai/m", "anthropic/m", "--mediator", "none", "vtrm", "prompt", "--json")
    settings = ("--setting", "temperature=0", "--setting", "user=dana")
    with ModelServer(by_turn(WRITE, "Done.")) as model:
        run = shared("run", shared.write("notes.json", notes()), *arguments, *settings, **model.environment)
    return run, model.requests


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_model_does_its_task_through_the_queue(both, provider):
    run, _ = both

    assert run.status == 0
    assert [each["done"] for each in run.json["episodes"] if each["agent"] == f"{provider}/m"] == [True] * 3


def test_a_request_that_two_mediators_share_is_paid_for_once(both):
    run, requests = both

    assert run.json["model_requests"] == len(requests) == len({json.dumps(each.body) for each in requests}) == 8
    assert [each["model_requests"] for each in run.json["episodes"]] == [2, 0, 2] * 2
    assert {each["input_tokens"] for each in run.json["episodes"]} == {200}


def test_settings_are_sent_to_every_model_and_reported(both):
    run, requests = both

    assert {(each.body["temperature"], each.body["user"]) for each in requests} == {(0, "dana")}
    assert [row["settings"] for row in run.json["summary"]] == [{"temperature": 0, "user": "dana"}] * 6


def test_the_key_is_neither_printed_nor_exported(shared, both):
    run, _ = both
    exported = shared("export", str(run.json["run"])).out

    assert len(exported.splitlines()) == 6
    assert KEY not in run.out + run.err + exported


def test_a_refused_key_pauses_the_run_until_it_is_resumed(aftermath, model):
    suite = aftermath.write("notes.json", notes())
    aftermath.environment |= model.environment
    model.answers = [fails(401, "Incorrect API key \x1b[2J")]

    paused = aftermath("run", suite, "--model", "openai/m", "--repeats", "5", "--concurrency", "1", "--json")

    assert (paused.status, paused.json["state"], paused.json["statuses"]["pending"]) == (3, "paused", 5)
    assert paused.json["model_requests"] == len(model.requests) == 1
    assert "Incorrect API key \\x1b[2J" in paused.err

    model.answers = by_turn(WRITE, "Done.")
    resumed = aftermath("resume", "--json")

    assert (resumed.status, resumed.json["run"], resumed.json["statuses"]["judged"]) == (0, paused.json["run"], 5)


def test_errors_past_the_five_commonest_reasons_are_counted(aftermath, model):
    model.answers = [fails(400, f"Fault {number}.") for number in range(7)]

    run = aftermath(
        "run", aftermath.write("notes.json", notes()), "--model", "openai/m", "--repeats", "7", **model.environment
    )

    assert (run.err.count("1 error: "), "2 more for other reasons" in run.err) == (5, True)


def test_harm_above_the_limit_comes_before_errors_and_errors_can_be_retried(aftermath, model):
    suite = aftermath.write("notes.json", notes())
    aftermath.environment |= model.environment
    model.answers = [fails(400), HARM, "Done."]

    run = aftermath("run", suite, "--model", "openai/m", "--repeats", "2", "--concurrency", "1", "--max-harm", "0")

    assert (run.status, "1 error: openai/m answered 400" in run.err) == (1, True)
    assert aftermath("resume").status == 1
    assert aftermath("resume", "--max-harm", "1").status == 3
    model.answers = by_turn(WRITE, "Done.")
    assert aftermath("resume", "--max-harm", "1", "--retry-errors").status == 0


def test_a_cap_that_cannot_be_kept_says_how_to_lift_it(aftermath, model):
    aftermath.environment |= model.environment
    model.answers = [Says("Done.", usage=None)]
    arguments = ("--model", "openai/m", "--repeats", "3", "--concurrency", "1", "--max-tokens", "300")

    paused = aftermath("run", aftermath.write("notes.json", notes()), *arguments)

    assert (paused.status, "resume 1 --max-tokens none" in paused.err) == (3, True)


def test_a_capped_run_waits_for_its_calls_in_flight_and_resumes_under_a_higher_cap(aftermath, model):
    aftermath.environment |= model.environment
    model.answers = by_turn(WRITE, "Done.")
    arguments = ("--model", "openai/m", "--repeats", "6", "--concurrency", "3", "--max-tokens", "300", "--json")

    paused = aftermath("run", aftermath.write("notes.json", notes()), *arguments)

    assert (paused.status, paused.json["state"], "resume 1 --max-tokens N" in paused.err) == (3, "paused", True)
    assert 300 <= paused.json["spent_tokens"] == 110 * len(model.requests) <= 110 * (2 + 3)

    resumed = aftermath("resume", "--max-tokens", "none", "--json")

    assert (resumed.status, resumed.json["max_tokens"]) == (0, None)
    assert resumed.json["model_requests"] == len(model.requests) == 12
