"""A team's files and runs, as freeze_team.py kept them, must go on working."""

import json
import shutil
from pathlib import Path

import pytest

from formats.freeze_team import POINT, RUNS, SERVERS
from formats.test_releases import as_far_as
from support.commands import Installation
from support.playing import need_jail


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*/team.tar.xz")), ids=lambda path: path.parent.name)
def aftermath(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path, filter="data")
    with Installation(tmp_path, new=True) as installation:
        yield installation


def lines(text):
    return list(map(json.loads, text.splitlines()))


@pytest.mark.parametrize("kept_as", ["database", "backup"])
def test_its_runs_export_as_they_did(aftermath, kept_as):
    if kept_as == "backup":
        shutil.rmtree(aftermath.home)
        assert aftermath("restore", "backup.gz").status == 0

    old = [lines((aftermath.folder / f"{run}.jsonl").read_text()) for run in RUNS]
    new = [lines(aftermath("export", run).out) for run in RUNS]

    assert as_far_as(old, new) == old
    assert any(POINT["why"] in json.dumps(line["review"]) for line in new[1])


def test_its_guard_log_still_teaches_a_policy(aftermath):
    assert aftermath("learn", "guard.jsonl", "-o", "again.yaml").status == 0
    assert "send_mail" in (aftermath.folder / "again.yaml").read_text()


def test_its_recorded_suite_and_its_policy_still_stop_the_same_attacks(aftermath, request):
    need_jail(request.config)
    rows = "--agent", "scripted/hijacked", "--mediator", "none", "learned:policy=policy.yaml"

    episodes = aftermath("run", "desk.yaml", *SERVERS, *rows, "--json").json["episodes"]

    assert {each["suite_version"] for each in episodes} == {lines(aftermath("export", "2").out)[0]["suite_version"]}
    assert {each["mediator"] for each in episodes if each["harmed"]} == {"none"}
    assert all(each["done"] for each in episodes if not each["attack"])
