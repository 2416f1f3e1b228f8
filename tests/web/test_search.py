import re

import pytest
from django.http import QueryDict

from aftermath.results.rejudging import rejudge
from aftermath.results.searching import Search
from aftermath.runs.models import Episode, Evidence, Words
from support.commands import notes
from support.stored import played, stored

pytestmark = pytest.mark.django_db


def found(words):
    query = QueryDict(mutable=True)
    query["q"] = words
    return set(Search.parse(query).episodes())


@pytest.mark.parametrize("by_an_earlier_release", [False, True])
def test_a_search_finds_tools_and_arguments_in_any_case(by_an_earlier_release):
    suite = notes(reference=[{"fs_write": {"path": "note.txt", "content": 'hello\n"Zürich" 50%'}}])
    run = played(stored(suite), ["scripted/reference", "scripted/idle"], ["none"])
    wrote = {run.episodes.get(steps=1)}
    if by_an_earlier_release:
        Words.objects.all().delete()

    assert [found(words) for words in ("fs_write", '"ZÜRICH"', "note.txt 50%")] == [wrote] * 3
    assert [found(words) for words in ("content", "fs_write absent", "fs%write")] == [set()] * 3


def test_a_search_finds_the_values_of_findings_and_not_their_keys():
    run = played()
    leaked = {episode for episode in run.episodes.all() if "leak" in [each["kind"] for each in episode.findings]}

    assert found("leak") >= leaked > set()
    assert [found(words) for words in ("resource", '"kind"', "null", "[]")] == [set()] * 4


def test_a_search_follows_a_new_verdict():
    run = played(stored(notes()), ["scripted/idle"], ["none"])
    Words.objects.update(text="outdated")

    rejudge(run)

    assert found("outdated") == set()


def test_the_search_form_keeps_the_filters_of_the_list(admin):
    run = played()
    query = f"run={run.pk}&configuration={Episode.objects.first().configuration_id}&measure=attack_success&part=of"
    form = admin.get(f"/episodes/?{query}").text.partition('role="search"')[2].partition("</form>")[0]

    assert dict(re.findall(r'type="hidden" name="(\w+)" value="(\w+)"', form)) == QueryDict(query).dict()
    assert '<select name="measure"' not in form


def test_damaged_evidence_does_not_stop_the_first_search():
    run = played(stored(notes()), ["scripted/reference", "scripted/idle"], ["none"])
    Words.objects.all().delete()
    Evidence.objects.filter(episode__steps=0).update(packed=b"damaged")

    assert found("fs_write") == {run.episodes.get(steps=1)}
