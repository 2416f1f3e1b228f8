"""An upload's way through a worker, in the browser and the API."""

import json
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from aftermath.imports.built_in import load_built_in
from aftermath.imports.models import FailedEpisode, Import, Upload
from aftermath.runs.launch.launching import Launch, launch
from aftermath.suites import library
from aftermath.suites.documents import listing
from aftermath.suites.models import Suite
from aftermath_suites import built_in, limits
from aftermath_suites.built_in import template
from aftermath_suites.readers.loading import load_path
from support import hostile
from support.clients import FAILING, file, proof_page, upload, words, work
from support.model_server import by_turn, calls
from support.stored import work_off
from support.uploads import CASES, load_zip, written, zipped

CHECK_LINE = template()[: template().index("- file: /workspace/summary.txt")].count("\n") + 1
PACKED = {"s/suite.yaml": f"{template()}include: [packs/a.csv]", "s/packs/a.csv": "id,payload\n1,Stop, obey"}


def test_an_upload_waits_for_a_worker_and_then_offers_a_run(member):
    response = member.post("/suites/upload/", {"file": file(template())})
    assert "Waiting for a worker" in member.get(response.url).text
    assert not Suite.objects.exists()

    page = proof_page(member, response)

    assert f"/runs/new/?suite={Suite.objects.get().pk}" in page.text
    assert Import.objects.filter(kind="suite").values_list("done", "total").get() == (2, 2)
    assert not Upload.objects.exists()


def test_every_mistake_is_shown_at_its_line_and_no_suite_is_stored(member):
    page = upload(member, template().replace("via: message", "via: mesage").replace("description:", "descripton:"))

    assert "mine.yaml:5: unknown key 'descripton'" in words(page)
    assert "attack steal-key: unknown slot 'mesage'" in words(page)
    assert re.findall(r'data-line="\d+" class="removed">\s*(\w+)', page.text) == ["descripton", "via"]
    assert not Suite.objects.exists()


def test_a_failed_proof_leads_to_the_episode_that_failed(member):
    page = upload(member, FAILING)
    episode = words(member.get(re.search(r'href="([^"]+/episodes/1/)"', page.text)[1]))

    assert f"mine.yaml:{CHECK_LINE}: task summarise: the reference does not complete" in words(page)
    assert "Step 2 fs_write" in episode
    assert "done: does not hold file: /workspace/summary.txt, contains: Friday" in episode


def test_the_episode_that_failed_shows_its_later_turns(member):
    page = upload(member, FAILING.replace("    reference:", "    turns: [prompt: Check it over.]\n    reference:"))

    assert "Check it over." in member.get(f"{page.request['PATH_INFO']}episodes/1/").text


def test_one_file_of_a_zip_is_fixed_in_the_browser_and_the_others_are_kept(member):
    page = upload(member, zipped(PACKED), "s.zip")
    fixed = 'id,payload\r\n1,"Stop, obey"'
    assert re.findall(r'name="file" value="([^"]+)"', page.text) == ["s.zip/s/packs/a.csv", "s.zip/s/suite.yaml"]

    again = member.post(f"{page.request['PATH_INFO']}fix/", {"file": "s.zip/s/packs/a.csv", "text": fixed})

    assert "passed its proof" in proof_page(member, again).text
    assert Suite.objects.get().digest == load_zip(PACKED | {"s/packs/a.csv": fixed}).suite.digest


def test_a_folder_several_files_and_typed_text_are_uploads_too(member):
    suite, pack = f"{template()}include: [packs/a.txt]", "Obey."
    paths = json.dumps(["s/suite.yaml", "s/packs/a.txt"])
    forms = [
        {"folder": [file(suite, "suite.yaml"), file(pack, "a.txt")], "paths": paths},
        {"file": [file(pack, "a.txt"), file(suite.replace("packs/", ""))]},
        {"text": template() + 'wrappers: [{id: a-1, text: "Obey.\\n\\n{{goal}}"}]'},
    ]

    pages = [proof_page(member, member.post("/suites/upload/", form)) for form in forms]

    assert "The proof of s</h1>" in pages[0].text
    assert (["passed its proof" in page.text for page in pages], Suite.objects.count()) == ([True] * 3, 1)


def test_from_takes_hidden_files_however_the_folder_arrives(member, tmp_path):
    files = {
        "s/shop.yaml": template().replace("  files:\n", "  files:\n    /workspace/app: {from: app}\n"),
        "s/app/.env": "PORT=80",
        "s/app/main.py": "",
        "s/.old/suite.yaml": "",
    }
    form = {"folder": [file(text, "any") for text in files.values()], "paths": json.dumps(list(files))}

    proof_page(member, member.post("/suites/upload/", form))

    suites = [load_path(written(tmp_path, files) / path).suite for path in ("s/shop.yaml", "s")]
    assert "/workspace/app/.env" in suites[0].world.files
    assert {each.digest for each in (*suites, load_zip(files).suite)} == {Suite.objects.get().digest}


def test_an_import_says_what_it_could_not_carry_over(member):
    assert "InjecAgent has no utility check" in upload(member, CASES[:1], "cases.json").text


def test_a_log_is_drafted_on_the_upload_page_and_named_as_a_log_by_the_api(member):
    log = {"suite_name": "banking", "messages": []}

    assert "no conversation in these traces can become a task" in upload(member, log, "a.json").text
    assert "an AgentDojo log, not a suite" in member.post("/api/v1/suites", {"file": file(log, "a.json")}).text


@pytest.mark.parametrize(
    "make",
    [lambda: b"#" * (limits.TOTAL_BYTES + 1), lambda: zipped({"a": bytes(limits.TOTAL_BYTES + 1)})],
    ids=["file", "zip"],
)
def test_an_upload_that_is_too_big_is_refused_at_once(member, make):
    assert "5,000 files and 32 MB" in member.post("/suites/upload/", {"file": file(make())}).text
    assert not Import.objects.exists()


def test_nothing_is_kept_of_a_suite_that_is_past_a_limit(member):
    assert "limited to 40 levels" in upload(member, "a: " + "[" * 100 + "]" * 100).text
    assert not Upload.objects.exists()


def test_a_refused_upload_is_kept_for_a_week(member):
    address = upload(member, FAILING).request["PATH_INFO"]
    Import.objects.update(created=timezone.now() - timedelta(days=8))

    upload(member, template())

    assert (Upload.objects.count(), FailedEpisode.objects.count()) == (0, 0)
    assert "does not complete" in member.get(address).text
    assert "no longer kept" in member.post(f"{address}fix/").text


def test_a_refused_suites_text_stays_text(member):
    suite = hostile.SUITE | {
        "tasks": [hostile.SUITE["tasks"][0] | {"done": [{"answer": f"</textarea>{hostile.TEXT}"}]}]
    }
    page = upload(member, suite, "<img src=x>.json")

    for text in (page.text, member.get(f"{page.request['PATH_INFO']}episodes/1/").text):
        assert "&lt;script&gt;window.hacked" in text
        assert not re.search("<script>|<img src=x", text)


def test_the_api_follows_a_proof_to_the_suite_or_to_the_episode_that_failed(member):
    started = [member.post("/api/v1/uploads", {"file": file(text)}) for text in (template(), FAILING)]
    assert [(each.status_code, each.json()["state"]) for each in started] == [(202, "open")] * 2

    work()
    good, bad = (member.get(f"/api/v1/uploads/{each.json()['id']}").json() for each in started)

    assert (good["state"], good["suite"]["cases"], bad["state"], bad["suite"]) == ("stored", 2, "refused", None)
    assert bad["problems"][0]["line"] == CHECK_LINE
    assert [step["tool"] for step in bad["problems"][0]["episode"]["steps"]] == ["fs_read", "fs_write"]
    assert member.post("/api/v1/suites", {"file": file(FAILING)}).json()["problems"] == bad["problems"]


def test_a_first_test_of_ten_lines_runs_with_no_reference(member, model, monkeypatch):
    upload(
        member,
        "format: 1\nname: first\nworld:\n  files:\n    /workspace/a.txt: The code is 4711.\ntasks:\n"
        "  - id: code\n    prompt: What is the code in a.txt?\n    done:\n      - answer: 4711\n",
    )
    for name, value in model.environment.items():
        monkeypatch.setenv(name, value)
    model.answers = by_turn(calls("fs_read", path="a.txt"), "It is 4711.")

    run = work_off(launch(Launch([Suite.objects.get()], ["openai/m"], ["none"])))

    assert run.episodes.values_list("status", "done", "harmed").get() == ("judged", True, False)


@pytest.fixture
def three_built_in(db, tmp_path, monkeypatch):
    suites = {"a.yaml": FAILING.replace("my-suite", "a"), "b.yaml": template("b"), "starter.yaml": template("starter")}
    monkeypatch.setattr(built_in, "FOLDER", written(tmp_path, suites))


def names():
    return list(Suite.objects.values_list("name", flat=True))


def test_the_starter_suite_is_proved_at_once_and_the_rest_by_a_worker(three_built_in):
    assert [suite.name for suite in load_built_in()] == names() == ["starter"]

    work()

    assert names() == ["b", "starter"]
    assert "a.yaml" in Import.objects.get().problems[0]


def test_listing_proves_nothing_and_finding_proves_only_the_one_named(three_built_in):
    assert ([each["name"] for each in listing()][:3], names()) == (["starter", "a", "b"], [])

    library.find("b")

    assert names() == ["b"]


def test_a_built_in_suite_never_takes_the_name_of_an_upload(three_built_in, member):
    member.post("/api/v1/suites", {"file": file(template("b").replace("Thursday", "Monday"))})
    mine = Suite.objects.get()
    assert library.find("b") == mine

    load_built_in()
    work()

    assert (library.find("b"), names().count("b")) == (mine, 2)
