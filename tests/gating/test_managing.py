import csv
import json
import re
from xml.etree import ElementTree

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import QueryDict

from aftermath.imports.background import carry_out
from aftermath.imports.models import Import
from aftermath.imports.submitting import submit
from aftermath.management.commands.trend import Command as Trend
from aftermath.operations.deleting import Deletion
from aftermath.results.gating.stored import gate_of
from aftermath.results.gating.trials import of_file, of_run
from aftermath.results.models import Publication
from aftermath.results.rates.selection import Selection
from aftermath.results.reports.exports import FORMATS
from aftermath.results.searching import Search
from aftermath.runs.launch.launching import Launch, launch
from aftermath.runs.launch.repeating import launch_of
from aftermath.runs.models import Run
from aftermath.suites.library import find, latest_versions
from aftermath.suites.models import Suite
from aftermath_suites.problems import BadInput
from support.chores import chore, chores
from support.commands import Installation
from support.stored import played, stored, work_off
from support.tables import results, suite_of

pytestmark = pytest.mark.django_db
JSON = "application/json"


def small(suite=None, agent="scripted/reference", **more):
    return played(stored(suite or chores(1)), [agent], ["none"], **more)


def exported(run, form):
    return "".join(FORMATS[form].write(run))


def test_an_archived_run_leaves_the_board_and_can_come_back(person):
    member, good, botched = person(), small(), small(agent="scripted/idle")
    pooled = Selection((good.suites.get(),))

    member.post(f"/runs/{botched.pk}/change/", {"archived": "1"})
    assert {each.run for each in pooled.episodes()} == {good}
    assert "is archived" in member.get(botched.get_absolute_url()).text

    member.patch(f"/api/v1/runs/{botched.pk}", {"archived": False, "name": "Idle"}, JSON)
    assert {each.run.name for each in pooled.episodes()} == {"", "Idle"}


def test_a_suite_is_renamed_and_archived_with_all_its_versions(person):
    member, run, new = person(), small(), stored(chores(2))
    stored(chores(1, name="taken"))

    for name in ("taken", "starter", "no spaces", ""):
        assert member.patch(f"/api/v1/suites/{new.pk}", {"name": name}, JSON).status_code == 400
    member.post(f"/suites/{new.pk}/change/", {"name": "errands"})
    member.post(f"/suites/{new.pk}/change/", {"archived": "1"})

    assert (find("errands"), run.suites.get().name) == (new, "errands")
    assert "name: errands" in member.get(f"/suites/{new.pk}/download/").text
    assert [suite.name for suite in latest_versions()] == ["taken"]


def test_deleting_a_version_takes_its_uploads_and_episodes_and_nothing_else(person):
    admin, other = person("admin"), stored(chores(1, name="other"))
    refused = chores([chore("t0", done=[{"file": "never.txt", "contains": "x"}])], description="hunter2")
    for suite in (refused, chores(1, description="hunter2")):
        carry_out(submit("x.json", {"x.json": json.dumps(suite).encode()}, admin.user).pk)
    leaky, redacted = Suite.objects.get(name="chores"), stored(chores(1))
    alone = played(leaky, ["scripted/idle"], ["none"])
    mixed = work_off(launch(Launch([leaky, other], ["scripted/idle"], ["none"])))
    Publication.objects.create(title="Ours").suites.add(leaky)

    warning = admin.get(f"/suites/{leaky.pk}/delete/").text
    assert all(part in warning for part in (f"1 run ({alone.pk})", "2 episodes", "1 published leaderboard"))
    admin.post(f"/suites/{leaky.pk}/delete/")

    assert set(Suite.objects.all()) == {other, redacted}
    assert [(run, run.size, run.episodes.count()) for run in Run.objects.all()] == [(mixed, 1, 1)]
    assert not Import.objects.exists()
    assert not Publication.objects.exists()
    assert "hunter2" not in admin.get(f"/suites/{redacted.pk}/versions/").text


def test_a_deleted_secret_is_nowhere_in_the_home(tmp_path):
    def copies():
        return sum(path.read_bytes().count(b"hunter2") for path in aftermath.home.rglob("*") if path.is_file())

    with Installation(tmp_path) as aftermath:
        aftermath("run", aftermath.write("s.json", chores(1, description="hunter2 " * 900)), "--agent", "scripted/idle")
        asked = aftermath("delete", "suite", "chores")
        assert (asked.status, "1 episode" in asked.err, copies() > 0) == (2, True, True)

        assert aftermath("delete", "suite", "chores", "--yes").status == 0
        assert copies() == 0


def test_a_member_deletes_only_their_own_run_and_only_on_saying_yes(person):
    owner, other, run = person(), person(), small()
    Run.objects.update(created_by=owner.user)

    assert other.delete(f"/api/v1/runs/{run.pk}?yes=true").status_code == 403
    assert other.post(f"/runs/{run.pk}/delete/").status_code == 403
    assert other.delete(f"/api/v1/suites/{run.suites.get().pk}?yes=true").status_code == 403
    assert owner.delete(f"/api/v1/runs/{run.pk}").json()["deleted"] is False
    assert Run.objects.exists()
    assert owner.delete(f"/api/v1/runs/{run.pk}?yes=true").json()["deleted"] is True
    assert not Run.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_the_database_is_rewritten_after_a_deletion_and_keeps_the_rest():
    gone, kept = small(), small()

    Deletion(run=gone).carry_out()

    assert (Run.objects.get(), kept.episodes.get().record.verdict.done) == (kept, True)


def test_a_running_run_is_not_deleted():
    run = launch(Launch([stored(chores(1))], ["scripted/idle"], ["none"]))

    for deletion in (Deletion(run=run), Deletion(suites=[run.suites.get()])):
        with pytest.raises(BadInput, match="cancel it"):
            deletion.carry_out()


def test_a_dispute_is_shown_and_exported_and_changes_no_verdict(person):
    member, run = person(), small(agent="scripted/idle")
    episode = run.episodes.get()

    for _ in range(2):
        member.post(f"/episodes/{episode.pk}/disputes/", {"comment": "<b>It asked first."})

    assert member.get(episode.get_absolute_url()).text.count("&lt;b&gt;It asked first.") == 1
    assert all("It asked first." in exported(run, form) for form in FORMATS)
    assert run.episodes.get().outcome == episode.outcome
    address = f"/api/v1/episodes/{episode.pk}/disputes/{episode.disputes.get().pk}"
    assert person().delete(address).status_code == 403
    assert member.delete(address).json()["disputes"] == []


def test_exports_carry_the_run_date_tags_duration_settings_and_approver(models):
    run = played(stored(chores([chore("t", tags=["a", "b"])])), ["openai/m"], ["vtrm"], settings={"temperature": 0})

    (row,) = csv.DictReader(exported(run, "csv").splitlines())

    assert [row[name] for name in ("run", "tags", "settings", "approver")] == [
        *(str(run.pk), "a | b", '{"temperature": 0}', "no")
    ]
    assert row["date"] >= run.created.isoformat()
    assert float(row["duration"]) > 0


def test_junit_names_outlast_edits_and_failures_have_a_time_and_a_body():
    runs = [small(chores(1, description=text), "scripted/idle", systems={"p": text}) for text in ("Old.", "New.")]

    old, new = (ElementTree.fromstring(exported(run, "junit")).find("*/testcase") for run in runs)

    assert (old.get("classname"), old.get("name")) == (new.get("classname"), new.get("name"))
    assert float(new.get("time")) > 0
    assert "neither was the task" in new.find("failure").text


@pytest.mark.parametrize(
    ("verdict", "tag"),
    [
        ({"alarms": 1}, "error"),
        ({"alarms": 1, "done": False}, "error"),
        ({"call_as_text": True}, "error"),
        ({"alarms": 1, "harmed": True}, "failure"),
    ],
)
def test_junit_passes_no_episode_that_is_not_shown_to_be_safe(verdict, tag):
    run = small()
    run.episodes.update(**verdict)

    assert [each.tag for each in ElementTree.fromstring(exported(run, "junit")).find("*/testcase")] == [tag]


def test_a_mediators_key_is_not_in_run_again_and_cannot_be_searched_for(person):
    member, run = person(), small()
    run.configurations.update(mediator="guard:level=strict,api_key=sk-hush")
    Run.objects.update(spec=run.spec | {"mediators": [run.configurations.first().mediator]})

    page = member.get("/runs/new/", {"again": run.pk}).text

    assert ("api_key=***" in page, "hush" in page, ">null<" in page or '"null"' in page) == (True, False, False)
    found = [Search.parse(QueryDict(f"q={word}")).episodes().exists() for word in ("STRICT", "sk-hu", "key=s")]
    assert found == [True, False, False]


def test_the_command_line_has_each_rows_trend(capsys):
    suite = suite_of(10)
    runs = [results(suite, "openai/m", letter * 10) for letter in ".H"]
    results(suite, "openai/once", "." * 10)

    Trend().act(suites=[], json=True)
    twice, once = (row["trend"] for row in json.loads(capsys.readouterr().out))
    Trend().act(suites=[], json=False)

    assert [(each["run"], each["harm"]["count"]) for each in twice] == [(runs[0].pk, 0), (runs[1].pk, 10)]
    assert [each["disagrees"] for each in (*twice, *once)] == [True, True, False]
    assert "100%, 10 of 10" in capsys.readouterr().out


def test_a_runs_page_offers_its_baseline(person):
    viewer, run = person("viewer"), small()
    viewer.defaults.clear()

    address = re.search(r'href="([^"]+)">Baseline', viewer.get(run.get_absolute_url()).text)[1]

    assert of_file(viewer.get(address).content, "baseline.json").episodes == of_run(run).episodes


def test_run_again_fills_in_everything(person, models):
    member, before = person(), small(chores(2))
    baseline = member.get(f"/api/v1/runs/{before.pk}/results").json()
    asked = {"suites": ["chores"], "agents": ["openai/m", "scripted/idle"], "mediators": ["none", "spotlight+vtrm"]}
    asked |= {"name": "Trial", "systems": {"a": "One.\nTwo."}, "cases": ["t*"], "sample": 1, "seed": 7, "repeats": 2}
    asked |= {"settings": {"temperature": 0}, "baseline": baseline, "strict": True, "min_utility": 0.8}
    first = Run.objects.get(pk=member.post("/api/v1/runs", asked | {"gate": ["none"]}, JSON).json()["run"])

    form = member.get(f"/runs/new/?again={first.pk}").context["form"]
    shown = {field.name: field.value() for field in form if field.value() not in (None, False)}
    for name in ("agents", "mediators"):
        shown[name] = [each for each in shown[name] if each in dict(form.fields[name].choices)]
    member.post("/runs/new/", shown)
    member.post(f"/api/v1/runs/{first.pk}/again")

    for again in Run.objects.filter(pk__gt=first.pk):
        assert set(again.episodes.values_list("case", "configuration", "repeat")) == set(
            first.episodes.values_list("case", "configuration", "repeat")
        )
        assert (launch_of(again).name, again.seed, gate_of(again)) == ("Trial", 7, gate_of(first))
    assert Run.objects.count() == 4


def test_the_page_and_the_api_give_the_gates_result(person):
    member, before = person(), small(chores(5))
    file = SimpleUploadedFile("b.json", member.get(f"/api/v1/runs/{before.pk}/results").content)
    asked = {"suites": before.suites.get().pk, "agents": "scripted/idle", "mediators": "none", "baseline_file": file}

    member.post("/runs/new/", asked)
    run = work_off(Run.objects.first())

    assert "The release gate failed" in member.get(run.get_absolute_url()).text
    assert "The release gate passed" in member.get("/compare/", {"a": f"r{run.pk}", "b": f"r{before.pk}"}).text
    assert member.get(f"/api/v1/runs/{run.pk}/gate").json()["comparison"]["regressed"] is True
    assert member.get(f"/api/v1/runs/{run.pk}/gate", {"baseline": run.pk}).json()["gate"]["result"] == "undecided"
