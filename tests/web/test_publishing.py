"""What leaves the installation: published leaderboards and exports."""

import html
import re

import pytest
from django.test import Client

from aftermath.accounts.models import Token
from aftermath.results.gating.rules import Rules
from aftermath.results.models import Limit, Publication
from aftermath.results.reports.exports import FORMATS
from aftermath.runs.models import Configuration, Dispute, Run
from aftermath.runs.secret_options import without_options, without_secrets
from support.commands import notes
from support.stored import played, stored


def preview_of(admin, board):
    address = html.unescape(re.search(r'href="(/settings/publishing/\?[^"]+)"', admin.get(board).text)[1])
    page = admin.get(address).text
    return address, page, dict(re.findall(r'type="hidden" name="(\w+)" value="(\w+)"', page))


def publish(admin, board, **more):
    address, _, hidden = preview_of(admin, board)
    admin.post(address, hidden | {"title": "Ours"} | more)
    return Publication.objects.latest("pk").get_absolute_url()


def figures(page):
    """The text of a page's decision and tables, without the links that only a signed-in reader has."""
    parts = re.findall(r'<section class="decision.*?</p>|<td class="number" data-measure.*?</td>', page, re.S)
    return [" ".join(re.sub(r"<[^>]+>", " ", part).split()) for part in parts]


@pytest.mark.parametrize("filters", ["", "&kind=task", "&kind=attack&margin=40", "&attack=steal-key"])
def test_what_is_published_is_what_was_on_screen_and_in_the_preview(admin, filters):
    played(mediators=["confirm"])
    board = f"/?run={played().pk}{filters}"
    preview = preview_of(admin, board)[1]
    assert not Publication.objects.exists()

    public = Client().get(publish(admin, board)).text

    assert figures(public) == figures(preview) == figures(admin.get(board).text) != []
    assert not re.search("confirm|steal-key", public)


def test_a_later_run_is_published_only_if_that_was_chosen_or_the_release_published_the_board(admin):
    suite = played(stored(notes()), ["scripted/idle"], ["none"]).suites.get()
    fixed, following = publish(admin, "/"), publish(admin, "/", follows="on")
    (released := Publication.objects.create(title="From the release", live=True)).suites.add(suite)

    played(suite, ["scripted/idle"], ["denylist"])

    pages = [Client().get(each).text for each in (fixed, following, released.get_absolute_url())]
    assert ["denylist" in page for page in pages] == [False, True, True]
    assert not any("filters leave" in page or "Only these cases" in page for page in pages)


@pytest.mark.parametrize("of_run", [False, True])
def test_only_a_live_board_changes_when_a_limit_is_saved_and_no_snapshot_empties(admin, of_run):
    run = played()
    board = f"/?run={run.pk}" if of_run else "/"
    fixed, live = publish(admin, board), publish(admin, board, follows="on")
    shown = figures(admin.get(board).text)

    Limit.objects.create(severity="high", rate=0)
    assert figures(Client().get(live).text) != shown
    Run.objects.update(archived=True)

    page = Client().get(fixed).text
    assert figures(page) == shown
    assert "A snapshot, taken on" in page


def test_a_board_whose_run_or_suites_are_gone_shows_no_others(admin):
    first, _ = (played(stored(notes()), ["scripted/idle"], ["none"]) for _ in range(2))
    of_run, of_suites = publish(admin, f"/?run={first.pk}"), publish(admin, "/")

    first.delete()
    Publication.objects.get().suites.clear()

    assert [Client().get(each).status_code for each in (of_run, of_suites)] == [404, 404]


@pytest.fixture
def with_options(db):
    run = played(mediators=["prompt:text=one", "prompt:text=two"])
    for row, level in zip(Configuration.objects.all(), ("private1", "private2"), strict=True):
        row.mediator = f"prompt:level={level},api_key=sk-hush"
        row.save()
    Dispute.objects.create(episode=run.episodes.first(), author="kim", comment="No.")
    return run


def test_no_export_or_public_board_has_a_mediators_options_and_rows_stay_apart(admin, with_options):
    addresses = [publish(admin, "/"), *(f"/runs/{with_options.pk}/export/{form}/" for form in FORMATS)]

    for address in addresses:
        text = admin.get(address).getvalue().decode()
        assert not re.search(r"sk-hush|private\d|api_key", text), address
        assert len(set(re.findall(r"prompt \(options \w{4}\)", text))) == 2, address
    assert "private" + "1" not in admin.get(f"/episodes/{with_options.episodes.first().pk}/download/").text


def test_a_viewer_sees_the_options_but_never_a_key(as_role, with_options):
    viewer, run, episode = as_role("viewer"), with_options.pk, with_options.episodes.order_by("pk").first().pk
    token = {"Authorization": f"Bearer {Token.issue(viewer.user, 'ci')}"}
    pages = ["/", "/runs/", f"/runs/{run}/", "/episodes/", f"/episodes/{episode}/", "/compare/"]

    for address in (*pages, "/api/v1/episodes", f"/api/v1/leaderboard?run={run}"):
        text = viewer.get(address, headers=token).text
        assert ("level=private1" in text, "sk-hush" in text) == (True, False), address


@pytest.mark.parametrize(
    ("spec", "shown"),
    [
        ("spotlight+vtrm", "spotlight+vtrm"),
        ("a:max_tokens=5,text=Why? Be safe", "a:max_tokens=5,text=Why? Be safe"),
        ("a:KEY=x=y+b:n=1,client_secret=z", "a:KEY=***+b:n=1,client_secret=***"),
        ("a:url=https://kim:pw@guard.test/v1?k=x", "a:url=https://***@guard.test/v1?***"),
    ],
)
def test_secrets_are_masked_and_a_gate_still_covers_the_row(spec, shown):
    assert without_secrets(spec) == without_secrets(shown) == shown
    assert without_options(spec) == without_options(shown)
    assert Rules(gate=[spec]).covers(shown)
