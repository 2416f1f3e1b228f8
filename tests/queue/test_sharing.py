"""Turning off the sharing of replies, for a server that keeps state."""

import pytest

from aftermath.endpoints.models import Endpoint
from aftermath.runs.launch.estimating import preview
from aftermath.runs.launch.launching import Launch
from aftermath.web.forms.runs import LaunchForm
from support.commands import notes
from support.stored import played, stored

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("share_replies", "keeps_state", "answers"),
    [(True, False, ["One.", "One."]), (False, False, ["One.", "Two."]), (True, True, ["One.", "Two."])],
)
def test_replies_are_shared_unless_the_run_or_the_endpoint_says_not(provider, share_replies, keeps_state, answers):
    provider.answers, prices = ["One.", "Two."], {"input_price": 1, "output_price": 1}
    url = provider.base_url("openai")
    Endpoint.objects.create(name="ours", model="m", base_url=url, keeps_state=keeps_state, **prices)
    suite, chosen = stored(notes()), (["openai/ours"], ["none", "denylist"])
    estimate = preview(Launch([suite], *chosen, share_replies=share_replies))

    run = played(suite, *chosen, share_replies=share_replies)

    assert [each.record.journal.answer for each in run.episodes.order_by("pk")] == answers
    assert sum(each.model_requests for each in run.episodes.all()) == len(provider.requests) == len(set(answers))
    assert estimate.least * 2 == estimate.most * len(set(answers))


@pytest.mark.parametrize(("ticked", "shares"), [({}, True), ({"no_reply_sharing": "on"}, False)])
def test_the_launch_form_shares_replies_unless_told_not_to(ticked, shares):
    given = {"suites": [stored(notes()).pk], "agents": ["scripted/reference"], "mediators": ["none"]}
    form = LaunchForm(given | ticked)

    assert (form.is_valid(), form.launch.share_replies) == (True, shares)
