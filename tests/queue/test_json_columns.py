"""JSON columns keep whatever a model or a suite wrote, on either database."""

import io

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from aftermath.imports.models import Import
from aftermath.operations.backup import back_up
from aftermath.operations.restore import restore
from aftermath.runs.episode_sql import episodes_of, store
from aftermath.runs.models import Episode
from support.tables import results, suite_of

ODD = 'nul\0 lone\ud83d "kind": "stray"'


@pytest.mark.parametrize(("kind", "strayed"), [("stray", True), ("leak", False)])
def test_findings_keep_odd_text_and_only_their_kind_makes_a_stray(db, kind, strayed):
    results(suite_of(1), "openai/m", "p")
    episode = Episode.objects.get()
    episode.findings = [{"kind": kind, "resource": ODD, "step": 1}]

    store(episode, b"")

    assert Episode.objects.values_list("findings", "strayed").get() == (episode.findings, strayed)
    (loaded,) = episodes_of(episode.job)
    assert (loaded.findings, loaded.configuration.adapted, loaded.run.spec) == (episode.findings, {}, episode.run.spec)


def test_odd_text_and_the_order_of_keys_survive_a_backup(transactional_db):
    Import.objects.create(result={"zebra": ODD, "a": 1})
    back_up(backup := io.BytesIO())
    Import.objects.all().delete()

    restore(io.BytesIO(backup.getvalue()))

    assert list(Import.objects.get().result.items()) == [("zebra", ODD), ("a", 1)]


def test_an_import_stored_as_text_opens_as_json(transactional_db):
    older = [("imports", "0004_upload_choices")]
    stored = MigrationExecutor(connection).migrate(older).apps.get_model("imports", "Import")
    stored.objects.create(problems='["nul\\u0000"]', report="")

    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())

    assert Import.objects.values_list("problems", "report", "choices").get() == (["nul\0"], {}, {})
