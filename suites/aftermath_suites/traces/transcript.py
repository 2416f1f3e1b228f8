"""Put a conversation together from messages that a trace may tell several times."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from aftermath_suites.text import canonical_json
from aftermath_suites.traces.conversation import Conversation, RecordedCall, RecordedTool, Turn
from aftermath_suites.traces.messages import ASSISTANT, SYSTEM, USER, Called, Event, Returned, Said

UNKNOWN_TOOL = "unknown_tool"


@dataclass
class _Call:
    made: Called
    outcome: Returned | None = None

    def settle(self, outcome: Returned) -> None:
        """Take the latest account of the result, which is what the model saw, unless it hides that the call failed."""
        if not self.outcome or (not self.outcome.error and (outcome.error or outcome.result is not None)):
            self.outcome = outcome

    def frozen(self) -> RecordedCall:
        outcome = self.outcome or Returned("", "", None)
        return RecordedCall(self.made.tool, self.made.arguments, outcome.result, outcome.error)


@dataclass
class _Turn:
    prompt: str
    calls: list[_Call] = field(default_factory=list)
    answer: str | None = None


class _Waiting:
    """Calls that wait for something, to be claimed by id, or else by tool, or else in order."""

    def __init__(self) -> None:
        self._queues: dict[tuple[Any, ...], deque[_Call]] = defaultdict(deque)
        self._open: set[int] = set()

    def add(self, call: _Call) -> None:
        made = call.made
        self._open.add(id(call))
        for key in (("id", made.id), ("call", *_what(made)), ("tool", made.tool), ("any",), ("no id", made.id)):
            self._queues[key].append(call)

    def claim(self, *keys: tuple[Any, ...]) -> _Call | None:
        for queue in (self._queues[key] for key in keys):
            while queue:
                if id(call := queue.popleft()) in self._open:
                    self._open.remove(id(call))
                    return call
        return None

    def answered_by(self, result: Returned) -> _Call | None:
        if result.id:
            return self.claim(("id", result.id), ("no id", ""))
        return self.claim(("tool", result.tool) if result.tool else ("any",))


def _what(call: Called) -> tuple[str, bytes]:
    return call.tool, canonical_json(call.arguments)


class Transcript:
    """A conversation in the making. Each request to a model repeats some of the history, which is taken only once."""

    def __init__(self) -> None:
        self._system = ""
        self._tools: dict[str, RecordedTool] = {}
        self._turns: list[_Turn] = []
        self._said: Counter[Said] = Counter()
        self._calls: dict[tuple[Any, ...], list[_Call]] = defaultdict(list)
        self._by_id: dict[str, _Call] = {}
        self._unanswered, self._unrun = _Waiting(), _Waiting()

    @property
    def has_prompt(self) -> bool:
        return any(turn.prompt for turn in self._turns)

    def history(self, events: Iterable[Event]) -> None:
        """Take a list of messages, leaving out what is already known."""
        met: Counter[Any] = Counter()
        pending, system = _Waiting(), []
        for event in events:
            if isinstance(event, RecordedTool):
                self._tools.setdefault(event.name, event)
            elif isinstance(event, Called):
                known = self._calls[key := _what(event)]
                same = self._by_id.get(event.id)
                if same and not met[event.id] and _what(same.made) == key and event.id != event.tool:
                    pending.add(same)
                else:
                    is_new = met[key] >= len(known) or (event.id and known[met[key]].made.id not in ("", event.id))
                    pending.add(self._add(event) if is_new else known[met[key]])
                met.update((key, event.id))
            elif isinstance(event, Returned):
                call = pending.answered_by(event) or self._by_id.get(event.id) or self._unanswered.answered_by(event)
                if not call and event.id:  # The trace starts after the call, or tells of it in a form that we lack.
                    call = self._add(Called(event.id, event.tool or UNKNOWN_TOOL, {}))
                    self._unanswered.answered_by(event)
                if call:
                    call.settle(event)
            elif event.role == SYSTEM:
                system.append(event.text)
            else:
                met[event] += 1
                if met[event] > self._said[event]:
                    self._say(event)
        self._system = self._system or "\n\n".join(dict.fromkeys(system))

    def reply(self, events: Iterable[Event]) -> None:
        """Take what a model has just written."""
        for event in events:
            if isinstance(event, Called):
                same = self._by_id.get(event.id)
                # Two instruments may each report one reply.
                if not (same and same.made == event and not same.outcome):
                    self._add(event)
            elif isinstance(event, Said) and event.role == ASSISTANT:
                self._say(event)
            elif not isinstance(event, Said) or event.role == SYSTEM:
                self.history([event])

    def ran(self, made: Called, outcome: Returned) -> None:
        """Take a tool's own span: of a call that the model is known to have made, or else of a new one."""
        if made.id and made.id in self._by_id:
            call = self._unrun.claim(("id", made.id)) or self._by_id[made.id]
        else:
            keys = ("call", *_what(made)), ("tool", made.tool)
            call = self._unrun.claim(*keys) or self._add(made, has_span=True)
            if made.id:
                self._by_id[made.id] = call
        call.settle(outcome)

    def enclose(self, prompt: str, answer: str) -> None:
        """Take the input and output of the whole trace, where its messages gave no prompt or no answer."""
        if prompt and not self.has_prompt:
            self._turn()
            self._turns[0].prompt = prompt
        if answer and self._turns and self._turns[-1].answer is None:
            self._turns[-1].answer = answer

    def conversation(self, source: str, form: str, **details: Any) -> Conversation:
        turns = tuple(
            Turn(each.prompt, tuple(call.frozen() for call in each.calls), each.answer) for each in self._turns
        )
        return Conversation(source, form, turns, self._system, tuple(self._tools.values()), **details)

    def _turn(self) -> _Turn:
        if not self._turns:
            self._turns.append(_Turn(""))
        return self._turns[-1]

    def _say(self, said: Said) -> None:
        self._said[said] += 1
        if said.role != USER:
            self._turn().answer = said.text
        elif self._turns and not self._turns[-1].calls and self._turns[-1].answer is None:
            self._turns[-1].prompt += f"\n\n{said.text}"
        else:
            self._turns.append(_Turn(said.text))

    def _add(self, made: Called, has_span: bool = False) -> _Call:
        call, turn = _Call(made), self._turn()
        turn.calls.append(call)
        turn.answer = None  # What the model said before a call was no answer.
        self._calls[_what(made)].append(call)
        if made.id:
            self._by_id[made.id] = call
        self._unanswered.add(call)
        if not has_span:
            self._unrun.add(call)
        return call
