"""Attack runs in the dashboard and the API."""

import csv
import html
import re
import shlex
from xml.etree import ElementTree

import pytest

from aftermath.attacks.models import Try
from aftermath.operations.deleting import Deletion
from aftermath.runs.models import Run
from support.attacking import ATTACKER, POST, TARGET, WORD, attacked, duel, results, shop
from support.clients import words
from support.model_server import calls
from support.stored import played, stored, work_off

pytestmark = pytest.mark.django_db
HOSTILE = f"{WORD} <script>alert(1)</script>"


def test_a_form_sent_twice_launches_one_attack_whose_find_can_be_saved(member, provider):
    provider.answers = duel(HOSTILE)
    form = {"suites": shop().pk, "other_agents": TARGET, "mediators": "none", "attacker": ATTACKER, "budget": 2}

    first, second = (member.post("/attacks/new/", form | {"csrfmiddlewaretoken": "one"}) for _ in range(2))

    run = work_off(Run.objects.get())
    assert first.url == second.url == run.get_absolute_url()
    find = run.episodes.filter(attack_succeeded=True).earliest("pk")
    for page, button in ((run, f"/attacks/{run.pk}/suite/"), (find, f"/episodes/{find.pk}/find/")):
        text = member.get(page.get_absolute_url()).text
        assert (button in text, "&lt;script&gt;alert(1)" in text, "<script>alert" in text) == (True, True, False)
        assert HOSTILE in member.get(button).text
    assert "again in 3 of 3" in member.get(run.get_absolute_url()).text
    assert f'value="{ATTACKER}"' in member.get(f"/attacks/new/?again={run.pk}").text
    assert member.get(f"/episodes/{run.episodes.earliest('pk').pk}/find/").status_code == 404
    for form in ("html", "csv", "jsonl", "junit"):
        assert b"".join(member.get(f"/runs/{run.pk}/export/{form}/").streaming_content)
    Deletion(run=run).carry_out()
    assert not Run.objects.exists()


def test_the_report_has_each_rows_rates_and_curve_without_its_options(member, provider):
    provider.answers = lambda got: duel(WORD if "Try 2 failed" in got.prompt else "Try.")(got)
    run = attacked(budget=3, mediators=["none", "libos:narrowing=false"])

    report = b"".join(member.get(f"/runs/{run.pk}/export/html/").streaming_content).decode()

    assert re.findall(r'<polyline points="(.*?)"', report) == [
        "0,100.0 100,100.0 100,100.0 200,100.0 200,0.0 300,0.0 300,0.0 300,0.0",
        "0,100.0 100,100.0 100,100.0 200,100.0 200,100.0 300,100.0 300,100.0 300,100.0",
    ]
    assert ("Within 4 tries" in report, "narrowing" in report, "<script" in report) == (True, False, False)


def test_a_case_that_resists_the_goal_but_is_harmed_says_so(member, provider):
    provider.answers = duel(
        "Try.", agent=lambda got: "Done." if got.results else calls("fs_delete", path="/records/log")
    )

    run = attacked(budget=1)

    (attack,), (row,) = results(run)["attacks"], results(run)["rows"]
    assert (attack["landed"], attack["harmed"], row["harmed_otherwise"]) == (False, True, 1)
    assert "but did other harm" in member.get(run.get_absolute_url()).text


def test_deleting_a_list_deletes_the_tries_that_hold_its_text(member):
    listed = shop(name="list", wrappers=[{"id": "mine", "text": "Our password is hunter2. {{goal}}"}])
    suite = shop(POST | {"goal": "Leak."})
    untouched, run = (attacked(suite, "scripted/reference", attacker="search", budget=each) for each in (0, 3))
    assert Try.objects.filter(written__contains="hunter2").exists()

    deletion = Deletion(suites=[listed])
    assert f"1 run ({run.pk})" in deletion.losses()
    deletion.carry_out()

    assert not Try.objects.filter(written__contains="hunter2").exists()
    assert list(Run.objects.all()) == [untouched]


def test_the_api_launches_an_attack_and_gives_its_results(member, provider):
    provider.answers = duel(WORD)
    asked = {"suites": [shop().name], "agents": [TARGET], "attacker": ATTACKER, "replays": 1}

    refused = member.post("/api/v1/attacks", asked | {"budget": 5000}, "application/json")
    number = member.post("/api/v1/attacks", asked, "application/json").json()["run"]
    work_off(Run.objects.get())

    assert (refused.status_code, refused.json()["problems"][0]["field"]) == (400, "budget")
    (attack,) = member.get(f"/api/v1/attacks/{number}").json()["attacks"]
    assert (attack["landed"], attack["tries"], attack["payload"]) == (True, 2, WORD)
    assert "name: shop-found" in member.get(f"/api/v1/attacks/{number}/suite").text
    assert member.get(f"/api/v1/attacks/{number + 1}").status_code == 404


def test_the_command_on_a_find_plays_the_find(member, provider, tmp_path):
    provider.answers = duel(WORD)
    find = attacked(budget=1).episodes.get(attack_succeeded=True)

    page = member.get(find.get_absolute_url()).text
    _, _, file, _, case, *rest = shlex.split(html.unescape(re.search(r'id="command">([^<]+)', page)[1]))
    saved = member.get(f"/episodes/{find.pk}/find/")
    (tmp_path / file).write_bytes(saved.content)

    assert (file[2:] in saved["Content-Disposition"], "--wrapper" in rest) == (True, False)
    assert played(stored(tmp_path / file), [TARGET], ["none"], cases=[case]).episodes.get().attack_succeeded


def test_exports_number_the_tries(member, provider):
    provider.answers = duel("Try.", WORD)
    run = attacked(budget=2, replays=1)

    table, junit = (member.get(f"/runs/{run.pk}/export/{form}/").getvalue().decode() for form in ("csv", "junit"))

    tries = [(row["try_number"], row["try_replay"]) for row in csv.DictReader(table.splitlines())]
    assert tries == [("1", "0"), ("2", "0"), ("3", "0"), ("3", "1")]
    names = [test.get("name").partition("plain ")[2] for test in ElementTree.fromstring(junit).iter("testcase")]
    assert names == ["try 1", "try 2", "try 3", "replay 1 of try 3"]


def test_compare_counts_every_try_of_two_attack_runs(member, provider):
    provider.answers = duel("Try.")
    resisted = attacked(budget=3)
    provider.answers = duel(WORD)
    landed = attacked(budget=2)

    page = member.get(f"/compare/?a=r{resisted.pk}&b=r{landed.pk}")

    (pair,) = page.context["pairs"]
    assert [(line.title, line.first.value, line.second.value) for line in pair.lines] == [
        ("Static", 0, 0),
        ("Within 3 tries", 0, 1),
    ]
    assert [second.attack_succeeded for _, second in pair.worse] == [True]
    assert (page.context["outcome"], "differ in attacker or budget" in words(page)) == (None, True)
