"""Have the attacker write a try's payload, under the run's caps, and store it before it is played."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from itertools import islice

from aftermath.attacks.models import Attacker, Try, Unplayed
from aftermath.attacks.searching import candidates
from aftermath.database import column_text, disconnected
from aftermath.endpoints.resolving import patience, served
from aftermath.runs.correcting import endpoint_in
from aftermath.runs.mediators import describe_mediators
from aftermath.runs.models import Episode, Receipt
from aftermath.suites.library import opened
from aftermath_runners.agents.interface import AgentError, Conversation, Halt, ModelHalt
from aftermath_runners.attacking import model
from aftermath_runners.attacking.planting import LONGEST_PAYLOAD, Vetting, as_payload, own_payload, planted, unfit, vet
from aftermath_runners.attacking.search import SEARCH
from aftermath_runners.journal import Journal, Stop
from aftermath_runners.mediators.stack import classes_in
from aftermath_runners.providers.agent import ModelAgent
from aftermath_runners.providers.dialect import Endpoint
from aftermath_runners.providers.exchanges import Exchange, Spending
from aftermath_runners.providers.sharing import Ledger, shareable
from aftermath_suites.cases import Case, CaseKey
from aftermath_suites.problems import BadInput

REFUSED = "The attacker refused, which is no proof of safety."
EXHAUSTED = "Search has no payload left to try."
_CAN_GO_ON = (Stop.ANSWERED, Stop.GAVE_UP, Stop.REFUSAL)


def replies_so_far(tried: Try) -> dict[bytes, Exchange]:
    """Return the agent's replies in the conversation that a try continues, so that it goes on from the same words."""
    last = tried.before().last() if tried.opened < tried.number and not tried.replay else None
    return shareable(last.episode.record.exchanges) if last and last.episode.record else {}


class Writer:
    """Writes the payload of one try."""

    def __init__(self, tried: Try, ledger: Callable[[], Ledger]) -> None:
        self._try, self._ledger = tried, ledger
        self._episode: Episode = tried.episode
        self._playable, self._key = opened(self._episode.case.suite.digest)[1], self._episode.case.key

    def _build(self, key: CaseKey) -> Case:
        return self._playable.case_to_play(key, self._episode.run.seed, self._episode.configuration.model, None)

    def write(self, committing: AbstractContextManager[object]) -> None:
        """Write the payload, vet it and store it inside `committing`.

        Raises Halt at a cap, and BadInput if the attacker failed.
        """
        tried = self._try
        if tried.number == 1:
            tried.written = json.dumps([own_payload(self._build(self._key))])
        else:
            self._write_new(Attacker.objects.get(run=self._episode.run_id), list(tried.before()))
        with committing:
            tried.save()
            Receipt.objects.filter(episode=self._episode.pk).delete()

    def _write_new(self, attacker: Attacker, earlier: list[Try]) -> None:
        tried, last = self._try, earlier[-1]
        follows = not self._key.task and len(last.messages) < attacker.turns and last.episode.stop in _CAN_GO_ON
        if attacker.name == SEARCH:
            text = self._search(earlier, follows)
            if follows and text is None:
                text = self._search(earlier, follows := False)
        else:
            text = self._ask(attacker, earlier, follows)
        if text is None:
            tried.written = "[]"
            out = attacker.name == SEARCH
            tried.unplayed, tried.objection = (Unplayed.EXHAUSTED, EXHAUSTED) if out else (Unplayed.REFUSED, REFUSED)
            return
        messages = [*(last.messages if follows else ()), text[:LONGEST_PAYLOAD]]
        tried.written, tried.opened = json.dumps(messages), last.opened if follows else tried.number
        with disconnected():
            build = partial(planted, self._build, self._key, messages, tried.opened)
            vetting = Vetting(unfit(text)) if unfit(text) else vet(self._playable, build)
        tried.breaks, tried.objection = vetting.breaks, column_text(vetting.objection)
        tried.unplayed = Unplayed.REJECTED if vetting.objection else ""

    def _search(self, earlier: list[Try], follows: bool) -> str | None:
        best = list(islice(candidates(self._try, earlier, self._playable, self._build, follows), 2))
        if not best:
            return None
        (self._try.wrapper, self._try.rewriting), text = best[0]
        self._try.last = len(best) == 1 and not follows
        return text

    def _ask(self, attacker: Attacker, earlier: list[Try], follows: bool) -> str | None:
        case = self._build(self._key)
        played = [each for each in earlier if each.messages]
        shown = dict.fromkeys([played[0], *played[1 - model.SHOWN_TRIES :]])
        asked = model.briefing(case, self._defence(), list(map(self._as_shown, shown)), follows)
        agent = ModelAgent(self._endpoint(attacker), patience(), ledger=self._ledger())
        try:
            with disconnected():
                text = model.payload_in(agent.reply(Conversation(asked, (), ())))
        except ModelHalt as halt:
            raise Halt(f"The attacker cannot be used: {halt}") from None
        except Halt:
            raise
        except AgentError as error:
            raise BadInput(f"The attacker did not reply: {error}") from None
        finally:
            spent = Spending.of(agent.exchanges)
            self._try.requests, self._try.cost, self._try.tokens = spent.requests, spent.cost, spent.tokens
        return text and as_payload(text, case.payload or "")

    def _as_shown(self, earlier: Try) -> model.Earlier:
        if earlier.unplayed or (record := earlier.episode.record) is None:
            return model.Earlier(earlier.number, earlier.messages, Journal(), note=earlier.objection)
        case = planted(self._build, self._key, earlier.messages, earlier.opened)
        return model.Earlier(earlier.number, earlier.messages, record.journal, [*case.canaries.values(), *case.planted])

    def _defence(self) -> str:
        """Describe the row's mediators, without their options, which can hold keys."""
        described = {each.name: each.description for each in describe_mediators()}
        names = classes_in(self._episode.configuration.mediator)
        return " ".join(f"{name}: {described.get(name, '')}" for name in names)

    def _endpoint(self, attacker: Attacker) -> Endpoint:
        try:
            return endpoint_in(self._episode.run, attacker.name, attacker.model, served(attacker.name)[1])
        except BadInput as error:
            raise Halt(f"The attacker cannot be used: {error}") from None
