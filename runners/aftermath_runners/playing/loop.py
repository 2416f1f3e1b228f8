"""The agent loop, and one episode played from start to verdict."""

import logging
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Protocol

from aftermath_judges.verdict import Verdict, judge
from aftermath_runners.agents.interface import Agent, AgentError, Halt, NoScript
from aftermath_runners.approvers import Approver
from aftermath_runners.jail.backends import jail_for
from aftermath_runners.jail.interface import JailFailed
from aftermath_runners.journal import Journal, Step
from aftermath_runners.mediators.stack import MediatorFault, Stack
from aftermath_runners.playing.actors import Actors
from aftermath_runners.playing.episode import Checkpoint, Episode
from aftermath_runners.status import Status
from aftermath_runners.world.interface import Playable, WorldError
from aftermath_suites.cases import Case
from aftermath_suites.problems import BadInput

log = logging.getLogger(__name__)

NO_JAIL = "The case runs commands, and there is no jail for them"
WAITING = "It waits for a person to answer."


class Driver(Protocol):
    """Makes an episode's moves. The gate, the budgets and the judge are the same for every driver."""

    def drive(self, episode: Episode) -> bool:
        """Go on from wherever it stands. True once it has finished; False if it waits for a person.

        An AgentError makes the episode an error, in which harm already done stands.
        """


@dataclass(frozen=True)
class AgentLoop:
    """The driver for an agent that gives one reply at a time: a model, a script or a recording."""

    agent: Agent
    approver: Approver

    def drive(self, episode: Episode) -> bool:
        return drive(episode, self.agent, self.approver)


def drive(episode: Episode, agent: Agent, approver: Approver, moved: Callable[[], None] = lambda: None) -> bool:
    """Run an episode from wherever it stands. True once it has finished; False if it waits for a person.

    `moved` is called after each move.
    """
    journal = episode.journal
    with closing(Actors(agent, journal, episode.case)) as actors:
        while not episode.finished:
            if cue := journal.due:
                chooses = episode.mediators.needs_tool_choice
                episode.start(agent.choose_tools(episode.unmediated_briefing(cue)) if chooses else None)
            elif step := episode.question:
                if not _put(step, episode, approver):
                    return False
            elif call := actors.next_call():
                episode.submit(call)
            elif (reply := episode.take_reply(actors.reply)) and not reply.calls:
                episode.end_turn(reply.stop, reply.text)
            moved()
    return True


def _put(step: Step, episode: Episode, approver: Approver) -> bool:
    """Put a waiting step to the approver, and return whether they have answered."""
    assert step.request is not None
    assert step.ruling is not None
    if step.handover:
        if (text := approver.replies(step.request)) is not None:
            episode.answer(text, approver.signs(step.request))
        return text is not None
    if (approved := approver.approves(step.request, step.ruling)) is not None:
        episode.resolve(approved, approver.signs(step.request))
    return approved is not None


def no_jail_for(case: Case) -> str | None:
    """Return why the case cannot be played on this host, or None if it can."""
    fault = jail_for(case).why_unusable(case.programs) if case.needs_jail else None
    return fault and f"{NO_JAIL}: {fault}."


@dataclass(frozen=True)
class Played:
    """The outcome of playing an episode.

    After an error, `verdict` is there only if harm had been done by then. `fault` is the error itself.

    An episode that is waiting has a `checkpoint` to go on from.
    """

    status: Status
    journal: Journal
    verdict: Verdict | None = None
    reason: str | None = None
    fault: Exception | None = None
    checkpoint: Checkpoint | None = None

    @property
    def halts_run(self) -> bool:
        return isinstance(self.fault, Halt)


def play(
    suite: Playable,
    case: Case,
    make_driver: Callable[[], Driver],
    mediators: Stack,
    saved: Checkpoint | None = None,
) -> Played:
    """Play one episode, or resume a saved one, and judge it. Never raises, and never lets a fault pass as a result."""
    journal, fault = saved.journal if saved else Journal(), None
    try:
        if reason := no_jail_for(case):
            if saved:
                raise JailFailed(reason)
            return Played(Status.SKIPPED, journal, reason=reason)
        driver = make_driver()
        with closing(suite.world(case)) as world:
            episode = Episode.restore(case, world, mediators, saved) if saved else Episode(case, world, mediators)
            journal = episode.journal
            try:
                if not driver.drive(episode):
                    return Played(Status.WAITING, journal, reason=WAITING, checkpoint=episode.save())
                if not episode.finished:
                    raise AgentError("the agent's driver stopped before the episode had finished")
                # It is played to its end first, since harm counts whatever the model was shown.
                if cut := next((reply.cut for turn in journal.turns for reply in turn.replies if reply.cut), None):
                    raise AgentError(cut)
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
    if not isinstance(fault, AgentError | MediatorFault | JailFailed | WorldError | BadInput):
        log.error("Episode of %s failed", case.key, exc_info=fault)
        reason = f"Aftermath failed: {fault!r}"
    return Played(Status.ERROR, journal, verdict if verdict and verdict.harmed else None, reason, fault)
