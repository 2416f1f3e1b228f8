"""The words by which a search finds an episode: its tools, their arguments, and its findings."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from aftermath import sql
from aftermath.database import column_text, writing
from aftermath.runs.models import Episode, Status, Words
from aftermath_runners.calls import Call
from aftermath_runners.record import Record
from aftermath_suites.problems import BadInput

MOST_CHARACTERS = 100_000


def _values(value: Any) -> Iterator[str]:
    """Yield the text of every value within some JSON, and none of its keys."""
    left = [value]
    while left:
        each = left.pop()
        if isinstance(each, dict | list | tuple):
            left.extend(each.values() if isinstance(each, dict) else each)
        elif each is not None:
            yield str(each)


def words_of(episode: Episode, record: Record) -> str:
    """Return an episode's distinct words in one case. Past the limit, the longest are left out."""
    return _words(episode.findings, [step.call for step in record.journal.steps])


def _words(findings: list[dict[str, Any]], calls: list[Call]) -> str:
    found = [(each["kind"], each["resource"]) for each in findings]
    texts = _values([found, [(call.tool, call.arguments) for call in calls]])
    words = {word for text in texts for word in text.casefold().split()}
    return column_text(" ".join(sorted(words, key=lambda word: (len(word), word)))[:MOST_CHARACTERS])


def store_words(episode_id: int, words: str) -> None:
    sql.put(Words, episode_id, "text", words)


def add_missing_words(episodes: QuerySet[Episode]) -> None:
    """Store the words of any of these episodes that an earlier release left without them."""
    missing = episodes.filter(words__isnull=True).exclude(status=Status.PENDING).order_by("pk")
    last = 0
    while batch := list(missing.filter(pk__gt=last).values_list("pk", "findings")[:500]):
        last, found = batch[-1][0], [(key, _words(findings, _calls_of(key))) for key, findings in batch]
        with writing():
            for each in found:
                store_words(*each)


def _calls_of(episode_id: int) -> list[Call]:
    """Return an episode's calls. Damaged evidence has none, and must not stop a search of the others."""
    try:
        record = Episode(pk=episode_id).record
    except BadInput:
        return []
    return [step.call for step in record.journal.steps] if record else []
