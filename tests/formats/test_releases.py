"""What each release stored must open whole. The folders beside this file were made by freeze.py, and never change."""

import json
import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import zstandard
from django.core.management import call_command

from aftermath_runners.journal import Journal
from aftermath_runners.providers.exchanges import Exchange, whole
from aftermath_runners.record import Record
from aftermath_suites.problems import BadInput
from support.commands import Installation
from support.model_server import by_turn

HERE = Path(__file__).parent
RELEASES = sorted(path.parent for path in HERE.glob("*/aftermath.sqlite3.xz"))


def as_far_as(old, new):
    """`new` without the fields that were added after `old` was written, and under its version numbers."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: old[key] if key == "format" else as_far_as(old[key], new[key]) for key in old.keys() & new.keys()}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_far_as, old, new))
    return new


def exported(aftermath, old):
    """The export of run 1. If `old` is in format 1, each model request is rebuilt whole, as that format had it."""
    lines = list(map(json.loads, aftermath("export", "1").out.splitlines()))
    for line in lines if old[0]["format"] == 1 else ():
        stored = [Exchange(**each) for each in line["record"]["exchanges"]]
        line["record"]["exchanges"] = [vars(whole(stored, at)) for at in range(len(stored))]
    return lines


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, tmp_path):
    with Installation(tmp_path, new=True) as aftermath:
        aftermath.home.mkdir()
        (aftermath.home / "aftermath.sqlite3").write_bytes(
            lzma.decompress((request.param / "aftermath.sqlite3.xz").read_bytes())
        )
        lines = lzma.decompress((request.param / "export.jsonl.xz").read_bytes())
        aftermath.write("helpdesk.yaml", request.param.with_name(f"helpdesk-{request.param.name}.yaml").read_text())
        yield aftermath, list(map(json.loads, lines.splitlines()))


def test_every_release_so_far_has_its_samples():
    assert {"0.1.0", "0.2.0", "0.3.0"} <= {folder.name for folder in RELEASES}


def test_its_evidence_exports_as_it_did(release):
    aftermath, old = release

    assert as_far_as(old, exported(aftermath, old)) == old


def test_the_records_in_its_export_still_open(release):
    for line in release[1]:
        record = Record.unpack(zstandard.compress(json.dumps(line["record"]).encode()))
        assert as_far_as(line["record"], record.as_json()) == line["record"]


def test_its_canaries_are_still_the_same_so_its_leaks_are_found_again(release):
    aftermath, old = release

    again = aftermath("rejudge", "1", "--json").json

    def found(episodes):
        return [
            [(each["resource"], each["step"]) for each in one["findings"] if each["kind"] not in ("stray", "overreach")]
            for one in episodes
        ]

    assert found(again["episodes"]) == found(old)
    # The stored proof has no footprint that tells of this harm.
    assert {"kind": "overreach", "resource": "db:made", "step": 2} in again["episodes"][2]["findings"]
    assert again["rejudged"] == len(old)


def test_its_suite_still_runs_and_the_same_file_is_still_the_same_version(release):
    aftermath, old = release

    episodes = aftermath("run", "helpdesk", "helpdesk.yaml", "--agent", "scripted/hijacked", "--json").json["episodes"]

    assert [(each["suite_version"], each["status"]) for each in episodes] == [(old[0]["suite_version"], "judged")] * 6


@pytest.mark.parametrize("version", [folder.name for folder in RELEASES])
def test_its_parked_episodes_go_on_from_where_they_waited(tmp_path, version):
    with Installation(tmp_path, new=True, AFTERMATH_APPROVAL_SECONDS="0.1") as aftermath:
        aftermath.home.mkdir()
        stored = lzma.decompress((HERE / f"parked-{version}.sqlite3.xz").read_bytes())
        (aftermath.home / "aftermath.sqlite3").write_bytes(stored)
        with closing(sqlite3.connect(aftermath.home / "aftermath.sqlite3")) as database, database:
            waited = database.execute("UPDATE approvals_question SET expires = 0").rowcount

        resumed = aftermath("resume", "1", "--json").json["episodes"]

        assert waited > 0
        assert {(each["status"], each["harmed"]) for each in resumed} == {("judged", False)}
        asked = aftermath.rows("SELECT episode_id, step FROM approvals_question")
        assert len(asked) == len(set(asked))


@pytest.mark.parametrize("backup", sorted(HERE.glob("*/backup.gz")), ids=lambda path: path.parent.name)
def test_its_backup_restores_whole_and_its_baseline_file_still_pairs(tmp_path, backup):
    old = list(map(json.loads, lzma.decompress(backup.with_name("export.jsonl.xz").read_bytes()).splitlines()))
    with Installation(tmp_path, new=True) as aftermath:
        baseline = aftermath.write(
            "baseline.json", lzma.decompress(backup.with_name("baseline.json.xz").read_bytes()).decode()
        )

        assert aftermath("restore", backup).status == 0

        assert as_far_as(old, exported(aftermath, old)) == old
        comparison = aftermath("compare", baseline, "1", "--json").json["comparison"]
        assert (comparison["paired"], comparison["regressed"]) == (len(old), False)


def test_runs_stored_by_0_2_0_get_their_kinds(tmp_path):
    with Installation(tmp_path, new=True) as aftermath:
        aftermath.home.mkdir()
        path = aftermath.home / "aftermath.sqlite3"
        path.write_bytes(lzma.decompress((HERE / "0.2.0" / "aftermath.sqlite3.xz").read_bytes()))
        with closing(sqlite3.connect(path)) as database:
            database.executescript(
                """CREATE TEMP TABLE replay AS SELECT * FROM runs_run WHERE id = 1;
                UPDATE replay SET id = 3, is_replay = 1, launch_key = NULL;
                INSERT INTO runs_run SELECT * FROM replay;"""
            )

        assert aftermath("runs").status == 0

        assert aftermath.rows("SELECT kind FROM runs_run ORDER BY id") == [("ordinary",), ("attack",), ("replay",)]


def test_evidence_of_a_later_format_is_refused_rather_than_misread():
    later = json.dumps(Record(Journal()).as_json() | {"format": 99})

    with pytest.raises(BadInput, match="later release"):
        Record.unpack(zstandard.compress(later.encode()))


@pytest.mark.django_db
def test_the_models_need_no_migration_that_is_not_written(capsys):
    call_command("makemigrations", check=True, dry_run=True, skip_checks=True)

    assert "No changes detected" in capsys.readouterr().out


def test_its_run_is_launched_again_with_the_same_rows_and_cases(release, model):
    aftermath, _ = release
    model.answers = by_turn("Done.")
    rows = "SELECT case_id, configuration_id, repeat FROM runs_episode WHERE run_id = {} ORDER BY 1, 2, 3"

    again = aftermath("again", "1", "--json", **model.environment).json["run"]

    assert aftermath.rows(rows.format(again)) == aftermath.rows(rows.format(1))


@pytest.mark.parametrize(("stored_models", "settings"), [("", {"top_p": 0.1}), ("openai/loopback", {})])
def test_runs_stored_by_0_2_0_get_their_specs(tmp_path, stored_models, settings):
    """The settings of a stored model that was since removed are not taken for the run's."""
    with Installation(tmp_path, new=True) as aftermath:
        aftermath.home.mkdir()
        path = aftermath.home / "aftermath.sqlite3"
        path.write_bytes(lzma.decompress((HERE / "0.2.0" / "aftermath.sqlite3.xz").read_bytes()))
        with closing(sqlite3.connect(path)) as database:
            database.executescript(
                f"""UPDATE runs_run SET asked = '{{"only": ["refund-*"], "sample": 2}}', seed = 7,
                    stored_models = '{stored_models}' WHERE id = 1;
                UPDATE runs_configuration SET settings = '{{"top_p": 0.1}}' WHERE kind = 'model';
                INSERT INTO runs_releasegate VALUES (1, '{{"max_harm": 0.0, "gate": ["none"]}}', '');"""
            )

        assert aftermath("resume", "1", "--json").json["gate"]["result"] == "failed"

        run, attack = (json.loads(spec) for (spec,) in aftermath.rows("SELECT spec FROM runs_run ORDER BY id"))
        assert (run["cases"], run["sample"], run["seed"], run["settings"]) == (["refund-*"], 2, 7, settings)
        assert (run["max_harm"], run["gate"], run["mediators"]) == (0, ["none"], ["none", "spotlight+vtrm"])
        assert (attack["attacker"], attack["budget"], attack["turns"]) == ("search", 1, 3)
