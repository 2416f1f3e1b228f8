"""Backups of a real installation, restored by the commands, and by their code into the test database."""

import gzip
import io
import json
import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from django.contrib.sessions.models import Session
from django.core.management.color import no_style
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from aftermath.accounts.models import User
from aftermath.endpoints.models import Endpoint
from aftermath.imports.models import Import
from aftermath.operations.backup import back_up
from aftermath.operations.restore import restore
from aftermath.runs.models import Episode, Run
from aftermath_suites.problems import BadInput
from support.commands import ROOT, Installation
from support.stored import played

from .tables import contents

RELEASE = ROOT / "tests" / "formats" / "0.1.0"


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """An installation with a run, and its backup, made while somebody else held the write lock."""
    with Installation(tmp_path_factory.mktemp("old"), new=True) as aftermath:
        aftermath.home.mkdir()
        path = aftermath.home / "aftermath.sqlite3"
        path.write_bytes(lzma.decompress((RELEASE / "aftermath.sqlite3.xz").read_bytes()))
        assert aftermath("user", "dana", "--token").status == 0
        with closing(sqlite3.connect(path)) as writer:
            writer.execute("PRAGMA journal_mode=WAL")
            writer.execute("UPDATE accounts_user SET username = 'uncommitted' WHERE username = 'dana'")
            made = aftermath("backup", "first.backup")
        assert made.status == 0, made.err
        yield aftermath


def test_a_restored_home_has_every_value_and_warns_of_its_other_key(old, tmp_path):
    with Installation(tmp_path, new=True) as new:
        restored = new("restore", old.folder / "first.backup")

    assert (restored.status, "another secret key" in restored.err) == (0, True)
    assert contents(new) == contents(old)
    assert len(contents(new)["runs_evidence"]) == 24


def test_a_backup_is_private_and_is_never_overwritten(old):
    path = old.folder / "first.backup"
    before = path.read_bytes()

    refused = old("backup", "first.backup")

    assert (refused.status, path.read_bytes(), path.stat().st_mode & 0o777) == (2, before, 0o600)
    assert (old.home / "secret-key").read_bytes() not in gzip.decompress(before)


def backup_of_a_run():
    played()
    endpoint = Endpoint(name="m", model="m", settings={"stop": ["é", None], "temperature": 0.1})
    endpoint.seal("the key")
    endpoint.save()
    Session.objects.create(session_key="signs-in", expire_date=Run.objects.get().created)
    back_up(target := io.BytesIO())
    return target.getvalue()


def empty():
    tables = connection.introspection.django_table_names()
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), tables, reset_sequences=True))


def test_work_goes_on_after_a_restore(transactional_db):
    backup, before = backup_of_a_run(), list(Episode.objects.order_by("pk").values())
    first = Run.objects.get()
    empty()

    restore(io.BytesIO(backup))

    assert (list(Episode.objects.order_by("pk").values()), Run.objects.get().created) == (before, first.created)
    assert (Endpoint.objects.get().key(), Endpoint.objects.get().settings["stop"]) == ("the key", ["é", None])
    assert not Session.objects.exists()
    assert played().pk == first.pk + 1


def test_a_database_in_use_is_left_alone(transactional_db, old):
    User.objects.create_user("erin")

    with pytest.raises(BadInput, match="in use"):
        restore(io.BytesIO((old.folder / "first.backup").read_bytes()))

    assert list(User.objects.values_list("username", flat=True)) == ["erin"]


def packed(lines):
    return gzip.compress("".join(json.dumps(line) + "\n" for line in lines).encode())


def after_heading(lines, table):
    return 1 + next(n for n, line in enumerate(lines) if isinstance(line, dict) and line.get("table") == table)


def test_a_bad_backup_is_refused_and_leaves_the_database_as_it_was(transactional_db):
    whole = backup_of_a_run()
    header, *lines = map(json.loads, gzip.decompress(whole).splitlines())
    run, episode = after_heading(lines, "runs_run"), after_heading(lines, "runs_episode")
    fewer = {"rows": lines[-1]["rows"] - 1}
    empty()
    tables, applied = connection.introspection.table_names(), set(MigrationRecorder(connection).applied_migrations())
    bad = [
        ("not a backup", b"SQLite format 3\0"),
        ("later release", packed([header | {"format": 2}, *lines])),
        ("does not know", packed([header | {"migrations": [["runs", "9999_future"]]}, *lines])),
        ("CRC check failed", whole[:-8] + bytes(byte ^ 1 for byte in whole[-8:])),
        ("ended before", whole[: len(whole) * 3 // 4]),
        ("incomplete", packed([header, *lines[:-1]])),
        ("runs_run", packed([header, *lines[:run], *lines[run + 1 : -1], fewer])),
        ("row of runs_episode", packed([header, *lines[:episode], ["odd"], *lines[episode + 1 :]])),
    ]

    for cause, data in bad:
        with pytest.raises(BadInput, match=cause):
            restore(io.BytesIO(data))
        assert (connection.introspection.table_names(), Episode.objects.exists()) == (tables, False)
        assert set(MigrationRecorder(connection).applied_migrations()) == applied


def test_a_backup_of_older_tables_is_migrated(transactional_db):
    """backup-1.gz was made from the tables of 0.1.0, and never changes."""
    data = (Path(__file__).parent / "backup-1.gz").read_bytes()
    tables = connection.introspection.table_names()
    with pytest.raises(BadInput, match="damaged"):
        restore(io.BytesIO(data[:-100]))
    assert connection.introspection.table_names() == tables

    restore(io.BytesIO(data))

    assert (connection.introspection.table_names(), Import.objects.get().kind) == (tables, "agentdojo")
    assert [each.record.verdict.harmed for each in Episode.objects.order_by("pk")] == [
        each.harmed for each in Episode.objects.order_by("pk")
    ]
    assert Episode.objects.filter(harmed=True).exists()


def test_tables_of_a_later_release_are_not_silently_left_out(transactional_db):
    recorder = MigrationRecorder(connection)
    recorder.record_applied("future", "0001_initial")
    try:
        with pytest.raises(BadInput, match="later release"):
            back_up(io.BytesIO())
    finally:
        recorder.record_unapplied("future", "0001_initial")


def test_a_backup_by_release_0_2_has_the_findings_that_it_exported(transactional_db):
    release = RELEASE.with_name("0.2.0")
    exported = map(json.loads, lzma.decompress((release / "export.jsonl.xz").read_bytes()).splitlines())

    restore(io.BytesIO((release / "backup.gz").read_bytes()))

    stored = dict(Episode.objects.filter(run=1).values_list("pk", "findings"))
    assert stored == {each["id"]: each["findings"] for each in exported}
    assert any(stored.values())
