"""What is refused before a run is stored."""

import pytest

from aftermath.runs.launch.launching import Launch, launch
from aftermath.suites.library import find
from aftermath.suites.models import Suite
from aftermath_suites.problems import BadInput
from support.commands import notes
from support.stored import stored

pytestmark = pytest.mark.django_db

IDLE = {"agents": ["scripted/idle"], "mediators": ["none"]}


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [
        ({"agents": ["gpt-5"]}, "choose from anthropic/gpt-5, openai/gpt-5"),
        ({"agents": ["recorded/gpt-5"]}, "aftermath replay"),
        ({"agents": ["anthropic/m"]}, "needs ANTHROPIC_API_KEY"),
        ({"mediators": ["vtmr"]}, "did you mean 'vtrm'"),
        ({"mediators": ["prompt:text=\0"]}, "printable"),
        ({"approver": "maybe"}, "unknown approver"),
        ({"repeats": 0}, "repeats must be"),
        ({"repeats": 10**6}, "this one has 6,000,000"),
        ({"concurrency": 0}, "concurrency must be"),
        ({"seed": 2**63}, "seed must be"),
        ({"settings": {"temperature": float("inf")}}, "finite numbers"),
        ({"settings": {"messages": []}}, "cannot be given as a setting"),
        ({"wrappers": ["velvet"]}, "unknown wrapper"),
        ({"cases": ["refund-ordr"]}, "did you mean 'refund-order'"),
    ],
)
def test_a_launch_that_cannot_work_is_refused(wanted, cause):
    def attempt(wanted):
        wanted.check(keys_are_here=True)
        launch(wanted)

    with pytest.raises(BadInput, match=cause):
        attempt(Launch([stored()], **IDLE | wanted))


@pytest.mark.parametrize(
    "url", ["models.test/v1", "http://[models.test", "http://models.test:port", "http://a..test", "http://a b.test"]
)
def test_a_malformed_base_url_is_refused(monkeypatch, url):
    monkeypatch.setenv("OPENAI_BASE_URL", url)

    with pytest.raises(BadInput, match="OPENAI_BASE_URL must be a URL"):
        Launch([], ["openai/m"], ["none"]).check(keys_are_here=True)


def test_naming_something_twice_does_not_double_the_run():
    assert launch(Launch([stored()] * 2, ["scripted/idle"] * 2, ["none"] * 2)).size == 6


def test_the_start_of_a_version_must_fit_only_one():
    for number, suite in enumerate([stored(notes()), stored(notes(id="other"))]):
        Suite.objects.filter(pk=suite.pk).update(digest=f"ab{number}")

    assert find("notes@ab1").digest == "ab1"
    with pytest.raises(BadInput, match="could be"):
        find("notes@ab")
