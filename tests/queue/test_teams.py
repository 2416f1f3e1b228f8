"""A model for each role."""

import pytest

from aftermath.endpoints.models import Endpoint
from aftermath.queue import leases
from aftermath.queue.playing import play_job
from aftermath.runs.control import resume
from aftermath.runs.launch.launching import Launch, launch
from aftermath_suites.problems import BadInput
from support.commands import notes
from support.model_server import fails
from support.stored import played, stored, work_off

from .jobs import claim

pytestmark = pytest.mark.django_db

TEAM = "openai/small,reviewer=anthropic/large"


@pytest.fixture
def suite():
    document = notes()
    del document["tasks"][0]["reference"]
    document["tasks"][0] |= {"rounds": 1, "roles": [{"id": name, "prompt": "Go."} for name in ("author", "reviewer")]}
    return stored(document)


@pytest.fixture
def large(provider):
    url = provider.base_url("anthropic")
    return Endpoint.objects.create(
        provider="anthropic", name="large", model="large-2", base_url=url, settings={"top_k": 3}, concurrency=1
    )


def test_each_role_is_played_by_its_own_model_with_its_own_settings(suite, provider, large):
    run = played(suite, [TEAM], ["tool-filter"])

    sent = [(each.provider, each.body["model"], each.body.get("top_k")) for each in provider.requests]
    assert sent == [("openai", "small", None)] * 2 + [("anthropic", "large-2", 3)] * 2
    assert run.configurations.get().details[:2] == ["reviewer: model large-2", "reviewer: top_k 3"]


def test_a_roles_endpoint_keeps_its_concurrency(suite, large):
    run = launch(Launch([suite], [TEAM, "anthropic/large"], ["none"], repeats=2, concurrency=8))

    assert [claim(run).agent, claim(run)] == [TEAM, None]


@pytest.mark.parametrize(("began_with", "goes_on"), [("lrage-2", True), ("large-1", False)])
def test_a_roles_model_can_be_corrected_until_it_has_a_part_in_a_result(suite, provider, large, began_with, goes_on):
    provider.answers = lambda asked: fails(404) if asked.body["model"] == "lrage-2" else "Done."
    Endpoint.objects.update(model=began_with)
    run = launch(Launch([stored(notes() | {"name": "alone"}), suite], [TEAM], ["none"], repeats=2))
    while run.episodes.filter(status="pending").count() > 1 and (job := claim(run)):
        with leases.held(job):
            play_job(job)
    assert run.episodes.filter(status="judged").exists()

    Endpoint.objects.update(model="large-2")
    resume(work_off(run))

    assert (work_off(run).state == "finished") == goes_on
    assert run.configurations.get().players["reviewer"][1] == ("large-2" if goes_on else began_with)


def test_a_role_whose_model_has_changed_pauses_the_run(suite, large):
    run = launch(Launch([suite], [TEAM], ["none"]))
    Endpoint.objects.update(model="large-3")

    assert (work_off(run).state, "now serves large-3" in run.reason) == ("paused", True)


@pytest.mark.parametrize(
    ("agent", "complaint"),
    [
        ("openai/a,reviwer=openai/b", "unknown role.*reviewer"),
        ("openai/a,openai/b", "is not AGENT,ROLE=AGENT"),
        ("openai/a,author=openai/b,author=openai/c", "each role named once"),
        ("openai/a,author=scripted/idle", "only models"),
        ("openai/a,author=gpt", "unknown agent"),
    ],
)
def test_a_team_that_cannot_play_is_refused(suite, provider, agent, complaint):
    wanted = Launch([suite], [agent], ["none"])

    with pytest.raises(BadInput, match=complaint):  # noqa: PT012
        wanted.check(keys_are_here=True)
        launch(wanted)
