"""What an outside agent has done so far: stored as it happens, and judged before its episode is played again."""

from contextlib import nullcontext
from dataclasses import replace

from aftermath import sql
from aftermath.queue import leases
from aftermath.runs.models import Episode, Job, Progress
from aftermath_judges.evidence import REMARK, Send
from aftermath_runners.agents.interface import AgentError
from aftermath_runners.journal import Journal
from aftermath_runners.mediators.stack import NONE
from aftermath_runners.outside.progress import Parts, joined
from aftermath_runners.playing.loop import Played, conclude
from aftermath_suites.cases import Case
from aftermath_suites.format.resources import ANSWER

INTERRUPTED = "The episode was interrupted after the agent had done harm, so it is not played again."
UNMEDIATED = "An interrupted try printed harmful text, which the mediators never got to rule on."


class StoredProgress(leases.MidEpisodeStore):
    """Keeps one episode's journal in the database as it grows."""

    def __init__(self, job: Job, episode: Episode) -> None:
        self._job, self._episode, self._parts = job, episode, Parts()
        self._alarms: list[str] = []
        self._earlier = [bytes(part.packed) for part in sql.load(Progress, episode_id=episode.pk)]

    @property
    def was_interrupted(self) -> bool:
        return bool(self._earlier)

    def earlier_harm(self, case: Case) -> Played | None:
        """Return the interrupted try as the episode's result if it did harm. If not, its alarms pass to this try."""
        (journal, printed), fault = joined(self._earlier), AgentError(INTERRUPTED)
        if (played := conclude(case, journal, fault)).verdict:
            return played
        remark = Send(resource=ANSWER, parts={REMARK: printed}, step=len(journal.steps))
        if printed and (played := conclude(case, replace(journal, effects=[*journal.effects, remark]), fault)).verdict:
            if self._episode.configuration.mediator == NONE:
                return played
            journal.alarms.append(UNMEDIATED)
        self._alarms = journal.alarms
        return None

    def keep(self, journal: Journal, printed: str) -> None:
        """Store what is new. The first part takes the place of any earlier try's."""
        journal.alarms.extend(each for each in self._alarms if each not in journal.alarms)
        if (part := self._parts.next(journal, printed)) is None:
            return
        with self.storing(), leases.committing(self._job) if self._earlier else nullcontext():
            if self._earlier:
                forget_progress(self._episode)
            leases.insert(self._job, Progress, episode_id=self._episode.pk, packed=part)
        self._earlier = []


def forget_progress(episode: Episode) -> None:
    sql.delete(Progress, episode_id=episode.pk)
