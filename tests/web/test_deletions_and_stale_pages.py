"""The pages lose nothing of anybody's, leave no secret behind unmentioned, and spend only what was allowed."""

import json
import re

import pytest

from aftermath.endpoints.models import Endpoint
from aftermath.imports.models import Import
from aftermath.operations.rename_archive import rename_suite
from aftermath.queue import leases
from aftermath.results.board.limits import saved_limits
from aftermath.results.models import Limit
from aftermath.runs import control
from aftermath.runs.launch.launching import Launch, launch
from aftermath.suites.models import Suite
from aftermath_suites.built_in import template
from support.clients import FAILING, file, upload, words, work
from support.commands import notes
from support.stored import stored

pytestmark = pytest.mark.django_db


def test_deleting_a_renamed_suite_takes_only_its_owners_refused_uploads_of_it(as_role):
    owner, other = as_role("member"), as_role("member")
    unrelated = FAILING.replace("name: my-suite", "name: unrelated")
    for person, text in (
        (other, FAILING),
        (other, unrelated),
        (owner, unrelated),
        (owner, FAILING),
        (owner, template()),
    ):
        upload(person, text, "suite.yaml")
    kept = list(Import.objects.refused().order_by("pk"))[:3]
    rename_suite(suite := Suite.objects.get(), "renamed")

    said = words(owner.post(f"/suites/{suite.pk}/delete/", follow=True))

    assert list(Import.objects.order_by("pk")) == kept
    assert f"refused uploads of the same name stay ({kept[0].pk})" in said


def test_deleting_a_suite_names_its_copy(admin):
    upload(admin, template())
    suite = Suite.objects.get()
    admin.post(f"/drafts/new/?suite={suite.pk}", {"name": "mine-general"})
    work()
    stored(notes())

    assert re.search(r"stays in mine-general@\w+\.", words(admin.get(f"/suites/{suite.pk}/delete/")))


def test_only_its_owner_can_take_a_comment_out_of_a_version(as_role):
    owner = as_role("member")
    upload(owner, f"# hunter2\n{template()}")
    upload(as_role("member"), template())
    assert "hunter2" in Suite.objects.get().source

    upload(owner, template())

    assert "hunter2" not in Suite.objects.get().source


def test_several_lists_of_tools_make_one_draft(admin):
    lists = [{"tools": [{"name": name, "inputSchema": {"type": "object"}}]} for name in ("get_a", "drop_b")]

    admin.post(
        "/drafts/new/", {"name": "x", "file": [file(json.dumps(each), f"{n}.json") for n, each in enumerate(lists)]}
    )
    work()

    assert [tool["name"] for tool in json.loads(Suite.objects.get().document)["tools"]] == ["get_a", "drop_b"]


def test_a_stored_key_cannot_be_passed_off_as_typed(admin):
    (first := Endpoint(provider="openai", name="a", model="a")).seal("sk-first")

    admin.post(
        "/settings/models/new/", {"provider": "openai", "model": "b", "concurrency": 1, "key-typed": first.sealed_key}
    )

    assert Endpoint.objects.get().sealed_key == ""


@pytest.mark.parametrize("action", ["resume", "retry", "caps"])
def test_an_old_page_changes_only_the_cap_that_was_typed_in_it(admin, action):
    run = launch(Launch([stored(notes())], ["scripted/idle"], ["none"], max_tokens=900))
    assert 'name="initial-max_tokens" value="900"' in admin.get(run.get_absolute_url()).text
    control.set_caps(run, max_cost=0.05)

    form = {"max_cost": "", "initial-max_cost": "", "max_tokens": "", "initial-max_tokens": 900}
    admin.post(f"/runs/{run.pk}/{action}/", form)

    run.refresh_from_db()
    assert (run.max_cost, run.max_tokens) == (0.05, None)


def test_an_old_page_keeps_a_limit_that_was_saved_since(admin):
    Limit.objects.bulk_create([Limit("critical", 0), Limit("low", 0.2)])

    admin.post("/settings/limits/", {"critical": "", "high": 5, "low": "", "initial-low": 20})

    assert saved_limits() == {"critical": 0, "high": 0.05}


def test_a_cancelled_runs_page_follows_the_episodes_that_are_still_paid_for(admin):
    run = launch(Launch([stored(notes())], ["scripted/idle"], ["none"]))
    progress = f"/runs/{run.pk}/progress/?shown=cancelled"
    job = leases.claim(run.pk, run.queue)

    page = admin.post(f"/runs/{run.pk}/cancel/", follow=True).text
    assert (progress in page, "still being played" in page, "HX-Refresh" in admin.get(progress)) == (True, True, False)

    run.jobs.filter(pk=job.pk).update(lease=0)
    assert "HX-Refresh" in admin.get(progress)


def test_a_refused_launch_asks_for_its_files_again(admin):
    assert "Choose this again" in admin.post("/runs/new/", {"baseline_file": file("{}", "a.json")}).text
