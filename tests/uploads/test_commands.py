import json
from pathlib import Path

import pytest

from aftermath.suites.models import Suite
from aftermath_suites.built_in import template
from aftermath_suites.format.json_schema import suite_schema
from aftermath_suites.readers.loading import load_path
from support.uploads import CASES, written


@pytest.mark.parametrize(
    ("given", "path", "name"),
    [((), "my-suite.yaml", "my-suite"), (("a b.yml",), "a b.yml", "a-b"), (("shop/",), "shop/suite.yaml", "shop")],
)
def test_new_writes_a_suite_that_passes_its_proof_without_a_warning(aftermath, given, path, name):
    assert aftermath("new", *given)[0] == 0

    checked = json.loads(aftermath("validate", path, "--json")[1])

    assert checked.items() >= {"ok": True, "name": name, "cases": 2, "unproven": 0, "warnings": []}.items()
    assert not Suite.objects.exists()


def test_new_never_overwrites(aftermath):
    Path("mine.yaml").write_text("precious")

    status, _, err = aftermath("new", "mine")

    assert (status, "mine.yaml: nothing was written" in err, Path("mine.yaml").read_text()) == (2, True, "precious")


def test_a_failed_proof_prints_the_episode_that_failed(aftermath):
    Path("s.yaml").write_text(template().replace("fs_read: {path: /workspace/inbox.txt}", "fs_read: {path: /nowhere}"))

    status, out, err = aftermath("validate", "s.yaml", "--json")

    assert (status, json.loads(out)["problems"][0]["episode"]["steps"][0]["ok"]) == (1, False)
    assert 'step 1: fs_read {"path": "/nowhere"} failed:' in err


def test_a_folder_of_another_tools_files_is_a_suite(aftermath, tmp_path):
    written(tmp_path, {"theirs/cases.json": CASES[:1]})

    status, out, err = aftermath("validate", "theirs")

    assert (status, out, "no utility check" in err) == (0, "injecagent-dh: 2 cases, all proven.\n", True)


def test_a_stored_suite_is_shown_compared_and_downloaded(aftermath, tmp_path):
    written(tmp_path, {"1.yaml": template(), "2.yaml": template().replace("Post the", "Send the")})
    first, second = (json.loads(aftermath("validate", f"{n}.yaml", "--store", "--json")[1])["version"] for n in "12")

    assert "  steal-key: Send the contents" in aftermath("suites", "my-suite")[1]
    assert "\n-goal: Post the" in aftermath("suites", "my-suite", "--against", first)[1]
    assert [aftermath("suites", "my-suite", "--download")[0] for _ in range(2)] == [0, 2]
    assert load_path(Path("my-suite.yaml")).suite.digest.startswith(second)


def test_the_schema_is_printed(aftermath):
    assert json.loads(aftermath("suites", "--schema")[1]) == suite_schema()
