"""Record, price and cap what a program asks of its model, and put its other tools' calls in the evidence.

All of this runs in the thread that plays the episode.
"""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from aftermath_runners.calls import Call
from aftermath_runners.evidence_limit import check_size
from aftermath_runners.outside.keys import Keys
from aftermath_runners.outside.lines import Line
from aftermath_runners.outside.messages import read_body
from aftermath_runners.outside.traffic.other_tools import Other, OtherTools, Proposed
from aftermath_runners.outside.traffic.reading import Api, Hosted, forces_a_call, offered_in
from aftermath_runners.playing.episode import Episode
from aftermath_runners.providers.dialect import Endpoint, Json
from aftermath_runners.providers.exchanges import Exchange, ExchangeLog
from aftermath_runners.providers.pricing import cost
from aftermath_runners.providers.sharing import Ledger
from aftermath_runners.providers.transport import MISREAD, header_secrets
from aftermath_suites.text import as_text, storable

UNREAD_REPLY = "A reply of the agent's model could not be read, so calls to its other tools may have been missed."
_SIGN_OF_A_CALL = re.compile(rb'_call|tool_use|functionCall|"queued"')


class Traffic:
    """One episode's requests to its program's models."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self._log = ledger, ExchangeLog()
        self.exchanges = self._log.exchanges

    def permit(self, steps: int) -> None:
        check_size(self._log.size, "model requests", steps)
        self.ledger.permit()

    def keep(self, conversation: int, exchange: Exchange) -> None:
        exchange = replace(exchange, digest=secrets.token_hex(32))
        self._log.add(conversation, exchange)
        if exchange.is_billed:
            self.ledger.keep(exchange.without_conversation())

    def note_unseen(self) -> None:
        """Make the run's spending unknown, since an agent worked and none of its requests came through."""
        self.ledger.keep(Exchange("", {}, 200, None, accepted=True, digest=secrets.token_hex(32)))


@dataclass(eq=False)
class Passing:
    """A request on its way. Each piece of the response is added to `content` before the program gets it."""

    api: Api
    url: str
    body: bytes
    credentials: list[str]
    status: int = 0
    is_stream: bool = False
    content: bytearray = field(default_factory=bytearray)
    number: int = 0
    arrived: int = 0


class Watch:
    """Follows the traffic of one turn, whose variables lead along `routes`."""

    def __init__(self, traffic: Traffic, routes: Mapping[str, str], episode: Episode, line: Line, keys: Keys) -> None:
        self.routes, self.line = routes, line
        self._traffic, self._episode, self._keys = traffic, episode, keys
        self._turn = episode.journal.acting or 0
        self._others, self._requests = OtherTools(line), 0
        self._passing: list[Passing] = []

    def admit(self, passing: Passing) -> None:
        """Take in a request before it is sent. Raises AgentError at a cap."""
        self._requests += 1
        passing.number, passing.arrived = self._requests, len(self.line.arrivals)
        self._record(self._others.answered(passing.number, passing.body.decode(errors="replace")))
        self._traffic.permit(len(self._episode.journal.steps))
        self._passing.append(passing)

    def finish(self, passing: Passing) -> None:
        """Take in as much of the response as has come."""
        self._passing.remove(passing)
        # A program may send its next request before the stream of this one has closed.
        self._record(self._others.answered(passing.number, passing.body.decode(errors="replace")))
        own, api, url = Keys(header_secrets(passing.credentials)), passing.api, urlsplit(passing.url)
        sent = self._keys.masked(own.masked(read_body(passing.body)))
        request, is_success = sent if isinstance(sent, dict) else {}, 200 <= passing.status < 300
        response, calls, unread = _read(passing) if is_success else (read_body(bytes(passing.content)), [], b"")
        if _SIGN_OF_A_CALL.search(unread):
            self._episode.alarm(UNREAD_REPLY)
        offered, step = offered_in(request), len(self._episode.journal.steps)
        is_forced = forces_a_call(request) and sum(not isinstance(call, Hosted) for call in calls) == 1
        for call in calls:
            self._others.add(Proposed(call, passing.number, passing.arrived, step, offered, is_forced))
        server = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
        usage = api.dialect.usage(response) if isinstance(response, dict) else None
        model = _model(request, response) if usage else ""
        price = cost(Endpoint(api.provider, model, base_url=server), usage, response) if usage else None
        response = storable(self._keys.masked(own.masked(response)))
        # A request that the program gave up on is billed all the same.
        is_billed = is_success or not (passing.status or passing.content)
        self._traffic.keep(self._turn, Exchange(server, request, passing.status, response, is_billed, usage, price))

    def end(self, has_answered: bool) -> list[str]:
        """Put what is still open in the evidence, and return the model's structured outputs."""
        try:
            while self._passing:
                self.finish(self._passing[0])
        finally:
            self._record(self._others.rest(None if has_answered else self._requests))
            # Whatever chose such a call, or played a turn with no request, may have used other tools too.
            if not self._others.explains_every_arrival or (self.line.connected and not self._requests):
                self._episode.journal.traffic_missed = True
        outputs, self._others.outputs = self._others.outputs, []
        return outputs

    def _record(self, others: list[Other]) -> None:
        actor, masked = self._episode.journal.turns[self._turn].cue.actor, self._keys.masked
        for each in others:
            call = Call(masked(each.call.tool), masked(each.call.arguments))
            self._episode.called_elsewhere(call, actor, each.step, each.acts)


def _read(passing: Passing) -> tuple[Any, list[Call], bytes]:
    """Return a successful response, its calls, and whatever part of it could not be read."""
    from aftermath_runners.providers.http import Answer

    response, unread = read_body(content := bytes(passing.content)), b""
    try:
        if passing.is_stream and isinstance(response, str):  # Some servers call a whole reply a stream.
            response = [read_body(event.encode()) for event in Answer(200, content=content).server_sent_events()]
        if isinstance(response, list):
            damaged = [as_text(event) for event in response if not isinstance(event, dict)]
            unread = "\n".join(damaged).encode() if response else content
            response = passing.api.dialect.assemble([event for event in response if isinstance(event, dict)])
        return response, list(passing.api.calls(response)), unread
    except MISREAD:
        return response, [], content


def _model(request: Json, response: Json) -> str:
    return str(response.get("model") or response.get("modelVersion") or request.get("model") or "")
