"""Move episodes to another row when their agent turns out to have changed, so that no row pools two versions."""

from collections.abc import Sequence

from django.db.models import QuerySet
from django.forms.models import model_to_dict

from aftermath.database import column_text, writing
from aftermath.runs.models import Configuration, Episode, Run, RunKind
from aftermath_runners.providers.exchanges import Exchange

MOST_MODELS, LONGEST_MODEL = 4, 70


def changed_version(episode: Episode) -> str | None:
    """Return the version of an episode's program or service, if it is no longer that of the episode's row."""
    row, run = episode.configuration, episode.run
    now = row.parsed_agent.fingerprint(run.queue) if run.kind == RunKind.ORDINARY else ""
    if not now or row.version.endswith(now):
        return None
    return version_of(run.spec.get("agent_version", ""), now)


def version_of(stated: str, fingerprint: str) -> str:
    return f"{stated.strip()} {fingerprint}".strip()


def move_to_version(episode: Episode, version: str) -> None:
    """Move one episode to the row of this version. Call it in a transaction."""
    episode.configuration = _move(episode.run, Episode.objects.filter(pk=episode.pk), _row_of(episode), version=version)


def note_who_answered(episode: Episode, exchanges: Sequence[Exchange]) -> None:
    """Name the row after the models that the provider says answered, where they are not those asked for.

    All of the row's episodes in this run move with it. So a run stays whole even if several models answer it, and it
    is pooled only with runs that the same models answered.
    """
    if episode.run.kind != RunKind.ORDINARY or not (named := {each.answered_by for each in exchanges} - {""}):
        return
    named -= {model for _, model, _ in episode.configuration.players.values()}
    named = {column_text("_".join(each.split()))[:LONGEST_MODEL] for each in named}
    # Another worker may move the row meanwhile, so it is read again until it has these names.
    while named:
        row = episode.configuration = _row_of(episode)
        known = set(row.answered_by.split())
        if named <= known or len(known) >= MOST_MODELS:
            return
        more = sorted(named - known)[: MOST_MODELS - len(known)]
        with writing():
            _move(episode.run, episode.run.episodes.all(), row, answered_by=" ".join(sorted([*known, *more])))


def _row_of(episode: Episode) -> Configuration:
    return Configuration.objects.get(episodes=episode.pk)


def _move(run: Run, episodes: QuerySet[Episode], row: Configuration, **changes: str) -> Configuration:
    columns = model_to_dict(row, exclude=["id"]) | changes
    moved = Configuration.objects.get_or_create(**columns, defaults={"adapted": row.adapted})[0]
    if episodes.filter(configuration=row).update(configuration=moved):
        run.configurations.add(moved)
    if not run.episodes.filter(configuration=row).exists():
        run.configurations.remove(row)
    return moved
