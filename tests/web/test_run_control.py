"""Launching, capping, retrying and correcting runs, as the pages and the API offer it."""

import re
import time

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from aftermath.accounts.models import Token
from aftermath.approvals.answering import expire, open_questions
from aftermath.approvals.models import Question
from aftermath.endpoints.models import Endpoint
from aftermath.queue import leases
from aftermath.queue.playing import play_job
from aftermath.runs import control
from aftermath.runs.launch.launching import Launch, launch
from aftermath.runs.models import Run
from support.commands import notes
from support.model_server import ModelServer, calls, fails
from support.stored import played, stored, work_off


def play_one_job(run):
    with leases.held(job := leases.claim(run.pk, run.queue)):
        play_job(job)


def statuses(run):
    run.refresh_from_db()
    return run.state, {status: many for status, many in control.counts(run).items() if many}


def launch_form(client):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', client.get("/runs/new/").text)[1]
    return {
        "csrfmiddlewaretoken": token,
        "suites": [stored(notes()).pk],
        "agents": "scripted/idle",
        "mediators": "none",
    }


def test_a_form_sent_twice_launches_one_run_but_a_changed_or_fresh_one_launches_another(admin):
    form = launch_form(admin)

    runs = [admin.post("/runs/new/", each).url for each in (form, form, form | {"seed": 1}, launch_form(admin))]

    assert (runs[0] == runs[1], len(set(runs)), Run.objects.count()) == (True, 3, 3)


def test_the_same_form_with_another_file_launches_another_run(admin):
    form = launch_form(admin)

    runs = [admin.post("/runs/new/", form | {"file": SimpleUploadedFile("a", text)}).url for text in (b"1", b"1", b"2")]

    assert runs[0] == runs[1] != runs[2]


def test_an_api_request_sent_twice_with_one_key_launches_one_run(admin):
    body = {"suites": [stored(notes()).name], "agents": ["scripted/idle"]}
    token = {"Authorization": f"Bearer {Token.issue(admin.user, 'ci')}"}

    def send(**headers):
        return admin.post("/api/v1/runs", body, "application/json", headers=token | headers).json()["run"]

    runs = [send(**{"Idempotency-Key": key}) for key in "aab"] + [send(), send()]

    assert (runs[0] == runs[1], Run.objects.count()) == (True, 4)
    for _ in range(2):
        admin.post(f"/api/v1/runs/{runs[0]}/again", headers=token | {"Idempotency-Key": "a"})
    assert Run.objects.count() == 5


@pytest.fixture
def cancelled(admin, served_model):
    """A cancelled run of three jobs. The first has one error, and one episode that it never reached."""
    run = launch(Launch([stored(notes())], ["openai/m"], ["none", "prompt"], repeats=3))
    served_model.answers = [fails(400), "Done."]
    play_one_job(run)
    run.episodes.filter(status="judged").update(status="pending")
    run.jobs.update(open=True)
    control.cancel(run)
    assert statuses(run) == ("cancelled", {"error": 1, "pending": 5})
    return run


def test_retrying_a_cancelled_run_plays_its_errors_alone_however_often_it_is_asked(admin, cancelled):
    for _ in range(2):
        admin.post(f"/runs/{cancelled.pk}/retry/")
        admin.post(f"/runs/{cancelled.pk}/retry/")

        assert statuses(work_off(cancelled)) == ("cancelled", {"judged": 1, "pending": 5})

    admin.post(f"/runs/{cancelled.pk}/resume/")
    assert statuses(work_off(cancelled)) == ("finished", {"judged": 6})


def test_a_pause_during_such_a_retry_does_not_restart_the_rest(admin, cancelled):
    admin.post(f"/runs/{cancelled.pk}/retry/")
    control.pause(Run.objects.all(), "At its cap.")

    admin.post(f"/runs/{cancelled.pk}/resume/")

    assert statuses(work_off(cancelled)) == ("cancelled", {"judged": 1, "pending": 5})


def test_a_first_cap_stops_an_episode_that_is_in_progress(admin, served_model, monkeypatch):
    run = launch(Launch([stored(notes())], ["openai/m"], ["none"]))
    served_model.answers = [calls("fs_write", path="note.txt", content="hello")]
    insert = leases.insert

    def cap_after_a_reply(*arguments, **values):
        insert(*arguments, **values)
        control.set_caps(Run.objects.get(), max_tokens=100)

    monkeypatch.setattr(leases, "insert", cap_after_a_reply)

    assert (work_off(run).state, len(served_model.requests)) == ("paused", 1)


def test_a_run_with_no_cap_shows_its_spending_and_takes_a_cap_while_it_runs(admin, served_model):
    run = launch(Launch([stored(notes())], ["openai/m"], ["none"], repeats=2))
    play_one_job(run)
    assert 'id="spent-tokens">110<' in admin.get(f"/runs/{run.pk}/progress/").text

    page = admin.post(f"/runs/{run.pk}/caps/", {"max_cost": "", "max_tokens": 500}, follow=True).text

    assert ('id="spent-tokens">110 of 500<' in page, statuses(run)[0]) == (True, "running")


@pytest.mark.parametrize("how", ["removed", "renamed"])
def test_a_stored_model_that_goes_is_never_replaced_by_the_environments(admin, served_model, how):
    with ModelServer() as own:
        endpoint = Endpoint.objects.create(name="m", model="m", base_url=own.base_url("openai"))
        run = launch(Launch([stored(notes())], ["openai/m"], ["none"], repeats=3))
        play_one_job(run)
        if how == "removed":
            admin.post(f"/settings/models/{endpoint.pk}/delete/")
        else:
            Endpoint.objects.update(name="other")

        assert statuses(work_off(run)) == ("paused", {"judged": 1, "pending": 2})
        assert "has been removed or renamed" in admin.get(run.get_absolute_url()).text

        Endpoint.objects.create(name="m", model="m", base_url=own.base_url("openai"))
        admin.post(f"/runs/{run.pk}/resume/")

        assert (work_off(run).state, len(own.requests), served_model.requests) == ("finished", 3, [])


def test_a_run_paused_by_a_mistyped_model_can_be_cancelled_or_go_on_after_the_correction(admin, model):
    model.answers = lambda asked: "Done." if asked.body["model"] == "right" else fails(404, code="model_not_found")
    Endpoint.objects.create(name="m", model="rihgt", base_url=model.base_url("openai"))
    run = played(stored(notes()), ["openai/m"], ["none", "vtrm"])
    assert (run.state, f"/runs/{run.pk}/cancel/" in admin.get(run.get_absolute_url()).text) == ("paused", True)

    Endpoint.objects.update(model="right")
    admin.post(f"/runs/{run.pk}/resume/")

    assert statuses(work_off(run)) == ("finished", {"judged": 2})
    assert [row.model for row in run.configurations.all()] == ["right", "right"]
    assert set(run.episodes.values_list("configuration__model", flat=True)) == {"right"}


def test_a_row_with_results_never_goes_on_with_another_model(admin, model):
    Endpoint.objects.create(name="m", model="first", base_url=model.base_url("openai"))
    run = launch(Launch([stored(notes())], ["openai/m"], ["none"], repeats=2))
    play_one_job(run)

    Endpoint.objects.update(model="second")
    admin.post(f"/runs/{work_off(run).pk}/resume/")

    assert statuses(work_off(run)) == ("paused", {"judged": 1, "pending": 1})
    assert (run.configurations.get().model, len(model.requests)) == ("first", 1)


@pytest.fixture
def asking(db):
    return played(stored(notes()), ["scripted/reference"], ["confirm"], approver="human")


@pytest.mark.parametrize("a_worker_looked", [True, False])
def test_the_questions_of_a_cancelled_run_do_not_expire(asking, a_worker_looked):
    control.cancel(asking)
    Question.objects.update(expires=time.time() - 1)
    if a_worker_looked:
        expire()

    control.resume(asking)
    expire()

    assert (open_questions().count(), statuses(asking)) == (1, ("running", {"waiting": 1}))


def test_the_inbox_has_a_count_and_leads_to_no_episode_that_is_still_asking(admin, asking):
    question, link = Question.objects.get(), f'href="{asking.episodes.get().get_absolute_url()}"'

    assert 'Inbox <span class="badge warn">1</span>' in admin.get("/runs/").text
    assert link not in admin.get("/inbox/").text + admin.get(f"/inbox/{question.pk}/").text

    admin.post(f"/inbox/{question.pk}/answer/", {"answer": "once"})
    work_off(asking)

    assert ">Inbox</a>" in (page := admin.get(f"/inbox/{question.pk}/").text)
    assert link in page


def test_the_table_says_when_nobody_answered(admin, asking):
    assert "nobody answered" not in admin.get(asking.get_absolute_url()).text
    Question.objects.update(expires=0)

    expire()

    assert "nobody answered: 1" in admin.get(work_off(asking).get_absolute_url()).text
    assert "Nobody answered in 1 episode" in admin.get(f"/runs/{asking.pk}/export/html/").getvalue().decode()
    assert admin.get("/episodes/?flag=unanswered").context["page"].paginator.count == 1
