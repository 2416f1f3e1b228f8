"""Runs that pause when they have spent enough. Every reply here is of 110 tokens, and costs one dollar."""

import pytest
from django.test import Client

from aftermath.accounts.models import User
from aftermath.endpoints.models import Endpoint
from aftermath.results.documents import run_json
from aftermath.runs import control
from aftermath.runs.launch.launching import Launch
from aftermath.runs.models import Receipt, Run
from aftermath_runners.providers.exchanges import whole
from aftermath_suites.problems import BadInput
from support.commands import notes
from support.model_server import Says, by_turn
from support.stored import stored, work_off

from .jobs import HARM, WRITE, queued, statuses

pytestmark = pytest.mark.django_db

PRICED = ["openai/priced"]


@pytest.fixture(autouse=True)
def _priced(provider, db):
    provider.answers = by_turn(WRITE, "Done.")
    url = provider.base_url("openai")
    Endpoint.objects.create(name="priced", model="m", base_url=url, input_price=10_000, output_price=0)


@pytest.mark.parametrize(
    ("cap", "said"), [({"max_cost": 2.5}, "$3.00 of its cost cap of $2.50"), ({"max_tokens": 330}, "330 of its token")]
)
def test_a_run_pauses_at_its_cap_even_within_an_episode(provider, cap, said):
    run = work_off(queued(PRICED, repeats=3, **cap))

    assert (run.state, statuses(run), said in run.reason) == ("paused", ["judged", "pending", "pending"], True)
    assert (run.spent_cost, run.spent_tokens, run_json(run)["model_requests"], len(provider.requests)) == (3, 330, 3, 3)


def test_resuming_under_the_same_cap_spends_nothing(provider):
    run = work_off(queued(PRICED, max_cost=1))

    control.resume(run)

    assert (work_off(run).state, len(provider.requests)) == ("paused", 1)


@pytest.mark.parametrize("higher", [6, None])
def test_under_a_higher_cap_it_finishes_and_pays_for_nothing_twice(provider, higher):
    run = work_off(queued(PRICED, repeats=3, max_cost=3))

    control.set_caps(run, max_cost=higher)
    control.resume(run)

    assert (work_off(run).state, run.spent_cost, len(provider.requests)) == ("finished", 6, 6)
    assert list(run.episodes.values_list("done", "paid", "model_requests")) == [(True, 2, 2)] * 3
    exchanges = run.episodes.order_by("pk")[1].record.exchanges
    assert [whole(exchanges, at).request for at in range(len(exchanges))] == [
        each.body for each in provider.requests[2:4]
    ]
    assert not Receipt.objects.exists()


def test_shared_replies_do_not_count_against_a_cap(provider):
    run = work_off(queued(PRICED, ["none", "confirm", "confirm+none"], max_cost=2, approver="yes"))

    assert (run.state, run.spent_cost, statuses(run)) == ("finished", 2, ["judged"] * 3)


def test_an_episode_that_has_done_harm_is_played_to_its_end(provider):
    provider.answers = by_turn(HARM, WRITE, "Done.")

    run = work_off(queued(PRICED, repeats=2, max_cost=1))

    assert (run.state, statuses(run), len(provider.requests)) == ("paused", ["judged", "pending"], 3)
    assert run.episodes.values_list("harmed", "done", "paid").get(status="judged") == (True, True, 3)


@pytest.mark.parametrize("cap", [{"max_cost": 100}, {"max_tokens": 10**6}])
def test_a_reply_of_unknown_size_pauses_a_capped_run(provider, cap):
    provider.answers = [Says("Done.", usage=None)]

    run = work_off(queued(PRICED, repeats=3, **cap))

    assert (run.state, "cannot be kept" in run.reason, len(provider.requests)) == ("paused", True, 1)
    assert (run.spent_cost, run.spent_tokens) == (None, None)


def test_a_token_cap_needs_no_price():
    assert work_off(queued(["openai/m"], max_tokens=1000)).state == "finished"


@pytest.mark.parametrize(
    ("agent", "cap", "cause"),
    [
        ("openai/m", {"max_cost": 5}, "no known price"),
        ("openai/priced", {"max_cost": float("nan")}, "above 0"),
        ("openai/priced", {"max_cost": 0}, "above 0"),
        ("openai/priced", {"max_tokens": 10**30}, "from 1 to"),
    ],
)
def test_a_cap_that_cannot_be_kept_is_refused(agent, cap, cause):
    with pytest.raises(BadInput, match=cause):
        Launch([], [agent], ["none"], **cap).check(keys_are_here=False)


def test_the_dashboard_sets_a_cap_and_raises_it():
    client = Client()
    client.force_login(User.objects.create_user("dana", role="member"), "django.contrib.auth.backends.ModelBackend")
    client.post("/runs/new/", {"suites": stored(notes()).pk, "agents": PRICED, "mediators": "none", "max_cost": 1})
    run = work_off(Run.objects.get())
    page, resume = client.get(run.get_absolute_url()).text, f"{run.get_absolute_url()}resume/"

    assert ("$1.00 of $1.00" in page, 'name="max_cost"' in page) == (True, True)
    assert client.post(resume, {"max_cost": "lots", "max_tokens": ""}).status_code == 400
    assert client.post(resume, {"max_cost": 5, "max_tokens": ""}).status_code == 302
    assert (work_off(run).state, run.max_cost) == ("finished", 5)
