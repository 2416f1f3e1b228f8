"""Who may play a job, and whose results are kept."""

import pytest

from aftermath import leasing
from aftermath.endpoints.models import Endpoint
from aftermath.queue import capacity, leases, worker
from aftermath.queue.leases import MAX_LAPSES
from aftermath.runs import control
from aftermath.runs.models import SHARED_QUEUE, Episode, Evidence, Run
from support.model_server import fails
from support.stored import work_off

from .jobs import claim, finish, lapse, queued, statuses

pytestmark = pytest.mark.django_db


def test_looking_for_work_twice_plays_nothing_twice(provider):
    run = queued(["openai/m"], repeats=2)

    for _ in range(2):
        work_off(run)

    assert (statuses(run), len(provider.requests)) == (["judged"] * 2, 2)


def test_a_job_with_a_live_lease_cannot_be_claimed():
    run = queued()

    assert (bool(claim(run)), claim(run)) == (True, None)


def test_a_worker_of_another_queue_cannot_claim():
    assert leases.claim(queued().pk, "own-other") is None


def test_a_lapsed_lease_is_taken_over():
    run = queued()
    first = claim(run)
    lapse()

    second = claim(run)

    assert (second.pk, second.attempt, second.lapses) == (first.pk, 2, 1)


def test_a_renewed_lease_is_live_again():
    run = queued()
    claim(run)
    lapse()

    leases.renew_held()

    assert claim(run) is None


def test_a_stale_attempt_cannot_commit():
    run = queued()
    stale = claim(run)
    lapse()
    fresh = claim(run)

    finish(stale)
    assert (statuses(run), Evidence.objects.count()) == (["pending"], 0)

    finish(fresh)
    assert statuses(run) == ["judged"]


def test_a_job_that_a_stopping_worker_hands_back_has_not_lapsed_and_cannot_commit():
    run = queued()
    job = claim(run)

    leases.stop_claiming()
    finish(job)

    assert (claim(run), statuses(run)) == (None, ["pending"])
    assert list(run.jobs.values_list("lease", "lapses")) == [(0, 0)]


def test_jobs_on_a_worker_that_another_job_crashes_are_still_judged():
    run = queued(repeats=4, concurrency=4)
    deadly = run.jobs.order_by("pk")[1]

    while running := list(iter(lambda: claim(run), None)):
        if any(job == deadly and job.lapses < MAX_LAPSES for job in running):
            lapse()
        else:
            for job in running:
                finish(job)

    assert statuses(run) == ["judged", "error", "judged", "judged"]


def test_a_run_keeps_to_its_concurrency():
    run = queued(repeats=5, concurrency=2)

    assert [bool(claim(run)) for _ in range(3)] == [True, True, False]


def test_runs_share_an_endpoints_concurrency_and_other_agents_go_ahead():
    Endpoint.objects.create(name="small", model="m", base_url="http://models.test/v1", concurrency=1)
    first, second = queued(["openai/small"]), queued(["openai/small", "scripted/idle"], concurrency=9)
    holding = claim(first)

    assert (claim(second).agent, claim(second)) == ("scripted/idle", None)

    leasing.release(holding)
    assert claim(second).agent == "openai/small"


def test_cancelling_keeps_the_episode_in_progress_and_starts_no_other():
    run = queued(mediators=["none", "vtrm"], repeats=2)
    job = claim(run)

    control.cancel(run)
    finish(job)

    assert (claim(run), statuses(run)) == (None, ["judged", "pending", "pending", "pending"])


def test_a_job_resumed_half_way_pairs_and_shares_with_its_finished_half(provider):
    run = queued(["openai/m"], ["none", "vtrm"])
    job = claim(run)
    control.cancel(run)
    finish(job)

    control.resume(run)

    assert (work_off(run).state, len(provider.requests)) == ("finished", 1)
    assert run.episodes.get(configuration__mediator="vtrm").lost is False


def test_retrying_plays_only_the_errors(provider):
    provider.answers = [fails(500), "Done."]
    run = work_off(queued(["openai/m"], repeats=2))
    judged = Episode.objects.get(status="judged")

    control.retry_errors(run)

    assert (work_off(run).state, statuses(run), len(provider.requests)) == ("finished", ["judged"] * 2, 3)
    assert Episode.objects.get(pk=judged.pk).ended == judged.ended


def test_an_endpoint_that_now_serves_another_model_pauses_the_run(provider):
    Endpoint.objects.create(name="best", model="old", base_url=provider.base_url("openai"))
    run = queued(["openai/best"])
    Endpoint.objects.update(model="new")

    assert (work_off(run).state, statuses(run), provider.requests) == ("paused", ["pending"], [])
    assert run.reason == "openai/best served old when the run began, and now serves new"


def test_the_sweeper_hints_at_jobs_without_a_live_lease(monkeypatch):
    run, hints = queued(repeats=3, concurrency=3), []
    monkeypatch.setattr(worker, "hint", lambda *hint: hints.append(hint))
    claim(run)
    lapse()
    claim(run)

    worker.sweep(SHARED_QUEUE)

    assert hints == [(SHARED_QUEUE,)] * 2


def test_the_sweeper_sends_no_more_hints_than_there_are_idle_threads(monkeypatch):
    hints = []
    monkeypatch.setattr(worker, "hint", hints.append)
    queued(repeats=9, concurrency=9)

    worker.sweep(SHARED_QUEUE, idle=0)
    worker.sweep(SHARED_QUEUE, idle=2)

    assert len(hints) == 2


def test_a_small_run_gets_the_next_free_thread_from_a_huge_one():
    huge = queued(repeats=50, concurrency=50)
    for _ in range(4):
        claim(huge)
    small = queued(repeats=2)

    assert [leases.claim(None, SHARED_QUEUE).run_id for _ in range(3)] == [small.pk, small.pk, huge.pk]


def test_runs_take_turns_at_an_endpoint_with_room_for_one(provider):
    Endpoint.objects.create(name="small", model="m", base_url=provider.base_url("openai"), concurrency=1)
    huge, small, order = queued(["openai/small"], repeats=50), queued(["openai/small"], repeats=2), []

    for _ in range(4):
        finish(job := leases.claim(None, SHARED_QUEUE))
        order.append(job.run_id)

    assert (order, statuses(small)) == ([huge.pk, small.pk] * 2, ["judged"] * 2)


def test_a_job_that_crashes_its_worker_does_not_fail_another_runs_job():
    deadly, innocent = queued(), queued()

    while running := list(iter(lambda: leases.claim(None, SHARED_QUEUE), None)):
        if any(job.run_id == deadly.pk and job.lapses < MAX_LAPSES for job in running):
            lapse()
        else:
            for job in running:
                finish(job)

    assert (statuses(deadly), statuses(innocent)) == (["error"], ["judged"])


@pytest.mark.parametrize(("limit", "share"), [(1, 1), (4, 2)])
def test_a_run_on_another_queue_gets_its_share_of_a_full_endpoint(monkeypatch, limit, share):
    monkeypatch.setattr(worker, "hint", lambda queue: None)
    monkeypatch.setattr(capacity, "RESERVATION_SECONDS", 600)
    Endpoint.objects.create(name="small", model="m", base_url="http://models.test/v1", concurrency=limit)
    huge, small = queued(["openai/small"], repeats=50), queued(["openai/small"], repeats=9)
    control.resume(small, "own-other")
    holding, won = [claim(huge) for _ in range(limit)], []

    for job in holding:
        Run.objects.update(hinted=0)
        worker.sweep(small.queue)
        leasing.release(job)
        won.append((claim(huge) or claim(small)).run_id)

    assert won.count(small.pk) == share
