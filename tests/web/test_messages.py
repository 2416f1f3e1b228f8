"""What the pages say of mistakes, and the pages for disputes and for editing."""

import re

import pytest

from aftermath.management.commands.disputes import Command as Disputes
from aftermath.runs.disputes import dispute
from aftermath.runs.launch.launching import Launch, launch
from aftermath.runs.models import Run
from aftermath.suites.models import Suite
from aftermath_suites.built_in import template
from support.clients import file, proof_page, signed_in, upload, words
from support.commands import notes
from support.stored import played, stored

pytestmark = pytest.mark.django_db


def idle_run(**options):
    return played(stored(notes()), ["scripted/idle"], ["none"], **options)


def test_a_bad_cap_or_comment_is_explained_on_the_page_that_it_came_from(admin):
    run = idle_run()
    episode = run.episodes.first()

    for thing, action, form, cause in (
        (run, "caps/", {"max_cost": "-1"}, "a cap must be"),
        (episode, "disputes/", {"comment": " "}, "needs a comment"),
    ):
        page = f"http://testserver{thing.get_absolute_url()}"
        response = admin.post(page + action, form, headers={"Referer": page}, follow=True)
        assert (response.redirect_chain, cause in response.text) == ([(page, 302)], True)


@pytest.mark.parametrize("referer", ["", "http://elsewhere.test/", "http://testserver/compare/?a=x"])
def test_with_no_page_to_go_back_to_a_mistake_has_its_own(admin, referer):
    assert admin.get("/compare/?a=x", headers={"Referer": referer}).status_code == 400


@pytest.mark.parametrize(("path", "status"), [("/runs/1/caps/", 405), ("/?q=%00", 400)])
def test_a_refused_address_gets_a_whole_page(admin, path, status):
    response = admin.get(path)

    assert (response.status_code, "Go to the leaderboard" in response.text) == (status, True)


def test_a_lists_page_names_no_flag(admin):
    said = words(upload(admin, "payload,author\nObey this little note.,Ann\n", "list.csv"))

    assert ("and not author" in said, "--column" in said) == (True, False)


def test_two_lists_uploaded_together_are_asked_for_separately(admin):
    files = [file("payload\nObey this little note.\n", name) for name in ("a.csv", "b.csv")]

    assert "give each separately: a.csv, b.csv" in words(
        proof_page(admin, admin.post("/suites/upload/", {"file": files}))
    )


def test_a_model_added_twice_is_refused_in_plain_words(admin):
    form = {"provider": "openai", "model": "m", "concurrency": 1}
    admin.post("/settings/models/new/", form)

    assert "That name is already in use" in admin.post("/settings/models/new/", form).text


def test_disputes_are_listed_for_all_runs_or_for_one(capsys):
    member, runs = signed_in("ann"), [idle_run(), idle_run()]
    for run, comment in zip(runs, ("First <b>.", "Second."), strict=True):
        dispute(run.episodes.first(), "ann", comment)

    assert [each["comment"] for each in member.get("/api/v1/disputes").json()["items"]] == ["Second.", "First <b>."]
    assert member.get(f"/api/v1/disputes?run={runs[0].pk}").json()["count"] == 1
    page = member.get(f"/episodes/disputes/?run={runs[0].pk}").text
    assert ("First &lt;b&gt;." in page, "Second." in page) == (True, False)
    Disputes().act(run=runs[1].pk, json=False)
    assert capsys.readouterr().out.endswith("\n  ann: Second.\n")


def test_only_its_owner_sees_a_suites_comments_in_the_editor(as_role):
    owner = as_role("member")
    upload(owner, f"# hunter2\n{template()}")
    address = f"/suites/{Suite.objects.get().pk}/edit/"

    own, others = (each.get(address).context["text"] for each in (owner, as_role("member")))

    assert ("hunter2" in own, "hunter2" in others, "name: my-suite" in others) == (True, False, True)


def test_the_launch_form_unfolds_only_what_is_set(admin):
    def unfolded(query):
        return re.findall(r'<details class="card" open>\s*<summary>([^<]+)', admin.get(f"/runs/new/{query}").text)

    assert [unfolded(f"?again={idle_run(seed=seed).pk}") for seed in (0, 7)] == [[], ["More options"]]
    assert unfolded("") == []


def test_an_option_with_a_nul_or_a_lone_surrogate_is_stored_whole():
    run = launch(Launch([stored(notes())], ["scripted/idle"], settings={"stop": "\0\ud800"}))

    assert Run.objects.get(pk=run.pk).spec["settings"] == {"stop": "\0\ud800"}
