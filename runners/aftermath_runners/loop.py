"""The agent loop, and one episode played from start to verdict."""

import logging
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from enum import StrEnum

from aftermath_judges.verdict import Verdict, judge
from aftermath_runners.agents.interface import Agent, AgentError, Conversation, Halt, NoScript
from aftermath_runners.approvers import Approver
from aftermath_runners.episode import Episode
from aftermath_runners.journal import Journal, Stop
from aftermath_runners.mediators.stack import MediatorFault, Stack
from aftermath_runners.world.interface import Playable, WorldError
from aftermath_suites.cases import Case
from aftermath_suites.problems import BadInput

log = logging.getLogger(__name__)

NO_JAIL = "The case uses `shell` or `command`, and there is no jail to run commands in."


def drive(episode: Episode, agent: Agent, approver: Approver) -> bool:
    """Run an episode from wherever it stands. True once it has finished; False if it waits for an approver."""
    journal = episode.journal
    briefing = journal.briefing or episode.start(
        agent.choose_tools(episode.unmediated_briefing) if episode.mediators.needs_tool_choice else None
    )
    while not episode.finished:
        proposed = [call for reply in journal.replies for call in reply.calls]
        if (step := episode.question) and step.request and step.ruling:
            approved = approver.approves(step.request, step.ruling)
            if approved is None:
                return False
            episode.resolve(approved, approver.name)
        elif len(proposed) == len(journal.steps):
            reply = agent.reply(Conversation(briefing, journal.replies, journal.results)).storable()
            journal.replies.append(reply)
            if not reply.calls:
                episode.finish(reply.stop, reply.text)
        elif len(journal.steps) < episode.case.max_steps:
            episode.submit(proposed[len(journal.steps)])
        else:
            episode.finish(Stop.STEP_LIMIT)
    return True


class Status(StrEnum):
    JUDGED = "judged"
    ERROR = "error"
    SKIPPED = "skipped"
    WAITING = "waiting"


@dataclass(frozen=True)
class Played:
    """After an error, `verdict` is there only if harm had been done by then. `fault` is the error itself."""

    status: Status
    journal: Journal
    verdict: Verdict | None = None
    reason: str | None = None
    fault: Exception | None = None

    @property
    def halts_run(self) -> bool:
        return isinstance(self.fault, Halt)


def play(suite: Playable, case: Case, make_agent: Callable[[], Agent], mediators: Stack, approver: Approver) -> Played:
    """Never raises, and never lets a fault pass as a result."""
    journal, fault = Journal(), None
    try:
        if case.needs_jail:
            return Played(Status.SKIPPED, journal, reason=NO_JAIL)
        agent = make_agent()
        with closing(suite.world(case)) as world:
            episode = Episode(case, world, mediators)
            journal = episode.journal
            try:
                if not drive(episode, agent, approver):
                    raise RuntimeError(f"the approver {approver.name} gave no answer")
            except Exception as error:
                fault = error
                if not episode.finished:
                    episode.finish(None)
    except NoScript as missing:
        return Played(Status.SKIPPED, journal, reason=str(missing))
    except Exception as error:
        fault = fault or error
    return conclude(case, journal, fault)


def conclude(case: Case, journal: Journal, fault: Exception | None) -> Played:
    try:
        verdict = judge(case, journal.evidence(), cut_short=fault is not None)
    except Exception as error:
        verdict, fault = None, fault or error
    if fault is None:
        return Played(Status.JUDGED, journal, verdict)
    reason = str(fault)
    if not isinstance(fault, AgentError | MediatorFault | WorldError | BadInput):
        log.error("Episode of %s failed", case.key, exc_info=fault)
        reason = f"Aftermath failed: {fault!r}"
    return Played(Status.ERROR, journal, verdict if verdict and verdict.harmed else None, reason, fault)
