"""Judging stored evidence again, with no world and no model."""

from dataclasses import dataclass, replace

from aftermath.attacks.tries import as_tried
from aftermath.database import column_text, writing
from aftermath.runs.adapted import note_settings_used
from aftermath.runs.episode_sql import episodes_of
from aftermath.runs.launch.systems import as_briefed
from aftermath.runs.models import Episode, Evidence, PastVerdict, Run, RunState, Status
from aftermath.runs.search_words import store_words, words_of
from aftermath.runs.summary import pair, set_verdict
from aftermath.suites.library import opened, quietly
from aftermath_judges.checking import MissingEvidence
from aftermath_judges.verdict import judge
from aftermath_runners.journal import Journal
from aftermath_runners.proof.cases import Progress
from aftermath_runners.providers.unanswered import false_overflow
from aftermath_runners.record import Record
from aftermath_runners.world.interface import WorldError
from aftermath_suites.problems import BadInput

_VERDICT = ("status", "done", "harmed", "attack_succeeded", "exposed", "findings")


@dataclass(frozen=True)
class Rejudged:
    episodes: int
    changed: list[int]


def rejudge(run: Run, progress: Progress = quietly) -> Rejudged:
    """Judge a run's stored evidence again, keeping each earlier verdict as a PastVerdict."""
    if run.state == RunState.RUNNING:
        raise BadInput(f"run {run.pk} is still running; let it finish, or cancel it")
    jobs, judged, changed = list(run.jobs.order_by("pk").only("run")), 0, []
    for done, job in enumerate(jobs):
        progress(done, len(jobs))
        episodes = episodes_of(job)
        renewed: dict[Episode, tuple[Record, Record]] = {}
        for episode in (each for each in episodes if each.status in (Status.JUDGED, Status.ERROR)):
            if (record := episode.record) and record.journal.briefing and not episode.configuration.is_logged:
                before = [getattr(episode, column) for column in _VERDICT]
                if episode.status == Status.JUDGED and (cause := false_overflow(record.journal, record.exchanges)):
                    episode.status, episode.reason, episode.stop = Status.ERROR, column_text(cause), ""
                    episode.prevented = episode.lost = episode.interrupted = None
                try:
                    renewed[episode] = record, _judged_again(episode, record, run.seed)
                except (MissingEvidence, WorldError) as error:
                    # This is expected of an episode in error, and must not keep the others from being judged.
                    if before[0] == Status.ERROR:
                        continue
                    raise BadInput(f"episode {episode.pk} cannot be judged again: {error}") from None
                set_verdict(episode, renewed[episode][1].verdict)
                changed += [episode.pk] if before != [getattr(episode, column) for column in _VERDICT] else []
        with writing():
            for episode in {*renewed, *pair(episodes)}:
                episode.save()
            for episode, (old, new) in renewed.items():
                note_settings_used(episode.configuration, old.exchanges)
                if old.verdict:
                    PastVerdict.objects.create(
                        episode=episode, verdict=Record(Journal(), old.verdict).as_json()["verdict"]
                    )
                Evidence.objects.filter(episode=episode).update(packed=new.pack())
                store_words(episode.pk, words_of(episode, new))
        judged += len(renewed)
    progress(len(jobs), len(jobs))
    return Rejudged(judged, changed)


def _judged_again(episode: Episode, record: Record, seed: int) -> Record:
    playable = opened(episode.case.suite.digest)[1]
    case = as_tried(episode, lambda key: playable.case_to_judge(key, seed, record.about["payload"]))
    case = as_briefed(case, episode.configuration)
    cut_short = episode.status == Status.ERROR
    verdict = judge(case, record.journal.evidence(), cut_short)
    return replace(record, verdict=verdict if verdict.harmed or not cut_short else None)
