"""The chain of tries on one case and row: the case that each plays, and what follows it."""

from collections.abc import Callable

from django.db.models import F

from aftermath.attacks.models import Attacker, Try, Unplayed
from aftermath.runs.models import NOT_A_REPEAT, UNFINISHED, Episode, Job, Run, RunKind, Status
from aftermath_runners.attacking.planting import planted
from aftermath_suites.cases import Case, CaseKey


def try_of(episode: Episode) -> Try | None:
    """Return the try that an episode plays. An ordinary run costs no query."""
    found = Try.objects.filter(episode=episode.pk).first() if episode.run.kind == RunKind.ATTACK else None
    if found:
        found.episode = episode
    return found


def as_tried(episode: Episode, build: Callable[[CaseKey], Case]) -> Case:
    """Build an episode's case, with the attacker's payload in it if it has one."""
    tried = try_of(episode) if episode.repeat == NOT_A_REPEAT else None
    if tried is None or not tried.messages or tried.unplayed:
        return build(episode.case.key)
    return planted(build, episode.case.key, tried.messages, tried.opened)


def has_failed(tried: Try) -> bool:
    """Say whether a try is known not to have landed, so that it uses up one of the budget.

    An error that can be retried is no result, and the chain waits there.
    """
    episode = tried.episode
    if episode.status in UNFINISHED or episode.attack_succeeded:
        return False
    if tried.unplayed:
        return tried.unplayed != Unplayed.EXHAUSTED
    return episode.status == Status.JUDGED or bool(episode.harmed)


def go_on(episode: Episode) -> None:
    """Queue what follows a stored episode: the next try, or a find's replays. Call it in the same transaction."""
    if (tried := try_of(episode)) is None or tried.replay or episode.status in UNFINISHED:
        return
    attacker = Attacker.objects.get(run=episode.run_id)
    if episode.attack_succeeded:
        same = {name: getattr(tried, name) for name in ("number", "opened", "written", "breaks")}
        following = [Try(replay=each, **same) for each in range(1, attacker.replays + 1)]
    elif has_failed(tried) and tried.number <= attacker.budget and not tried.last:
        following = [Try(number=tried.number + 1, opened=tried.number + 1)]
    else:
        return
    place = {name: getattr(episode, name) for name in ("run_id", "case_id", "configuration_id")}
    for each in following:
        job = Job.objects.create(run_id=episode.run_id, agent=episode.configuration.agent)
        each.episode = Episode.objects.create(job=job, repeat=NOT_A_REPEAT, **place)
        each.save(force_insert=True)
    Run.objects.filter(pk=episode.run_id).update(size=F("size") + len(following))
