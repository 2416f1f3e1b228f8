"""Join the spans of one trace into a conversation, whichever convention named their attributes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from aftermath_suites.problems import BadInput
from aftermath_suites.traces.conversation import Conversation
from aftermath_suites.traces.messages import (
    ASSISTANT,
    USER,
    Called,
    Event,
    Returned,
    Said,
    decoded,
    events_in,
    text_blocks,
    text_of,
)
from aftermath_suites.traces.transcript import Transcript


@dataclass(frozen=True)
class ModelSpan:
    """One request to a model. `text` is its input, if that was not recorded as messages."""

    model: str
    sent: Sequence[Event]
    received: Sequence[Event]
    text: str = ""


@dataclass(frozen=True)
class ToolSpan:
    """One run of a tool."""

    call: Called
    outcome: Returned


@dataclass(frozen=True)
class AgentSpan:
    """A span around others. Its input and output count only where they record none."""

    given: Any
    gave: Any
    defined: Sequence[Event] = ()


Activity = ModelSpan | ToolSpan | AgentSpan


@dataclass(frozen=True)
class Span:
    id: str
    parent: str
    start: float
    activity: Activity | None
    error: str | None = None


def moment(written: Any) -> float:
    """Return a number by which a span's start sorts. It is given as a number, or as a date and time."""
    with suppress(ValueError, TypeError, OverflowError):
        return int(written)
    with suppress(ValueError, TypeError, OverflowError):
        return datetime.fromisoformat(written).timestamp()
    return 0


def model_span(model: str, given: Any, gave: Any, more: Sequence[Event] = ()) -> ModelSpan:
    """Build a model's span from a request and a response, each as JSON or as JSON text."""
    given, reply = decoded(given), list(events_in(decoded(gave), ASSISTANT))
    # An answer may itself be JSON.
    reply = reply or ([Said(ASSISTANT, text_of(gave))] if decoded(gave) else [])
    events = [*more, *events_in(given, "")]
    sent = [each for each in events if not isinstance(each, Said) or each.role]
    return ModelSpan(
        model, sent, reply, "\n".join(each.text for each in events if isinstance(each, Said) and not each.role)
    )


def tool_span(key: str, tool: str, given: Any, gave: Any, error: str | None) -> ToolSpan:
    is_wrapped = isinstance(inner := decoded(gave), str) or text_blocks(inner)
    result = None if gave is None or error else text_of(inner if is_wrapped else gave)
    return ToolSpan(Called(key, tool, decoded(given) or {}), Returned(key, tool, result, error))


def joined(source: str, form: str, key: str, spans: Sequence[Span], how_to_record: str) -> Conversation:
    """Join a trace's spans, in any order. Raises BadInput, saying `how_to_record`, if they hold no content."""
    by_id = {span.id or str(at): span for at, span in enumerate(spans)}
    ordered, delegated = sorted(by_id.values(), key=lambda span: span.start), _within_tools(by_id)
    # Some frameworks wrap their requests in a span that looks like one more.
    around_models = {
        span.parent for span in ordered if span.parent and isinstance(span.activity, ModelSpan) and span.activity.sent
    }
    transcript, model, error = Transcript(), "", None
    for span in ordered:
        match span.activity:
            case ToolSpan(call, outcome):
                transcript.ran(call, outcome)
            # What a tool asks of a model is not the user's word, nor its reply the agent's answer.
            case ModelSpan(name, sent, received) if span.id not in delegated and span.id not in around_models:
                transcript.history(sent)
                transcript.reply(received)
                model, error = model or name, span.error
    for span in (each for each in ordered if each.id not in delegated):
        if isinstance(outer := span.activity, AgentSpan):
            transcript.history(outer.defined)
            transcript.enclose(_said(outer.given, USER), _said(outer.gave, ASSISTANT))
    for span in (each for each in ordered if each.id not in delegated):
        if isinstance(span.activity, ModelSpan):
            transcript.enclose(span.activity.text, "")
    conversation = transcript.conversation(source, form, model=model, error=error, id=key)
    if not (transcript.has_prompt or any(call.arguments or call.result for call in conversation.calls)):
        raise BadInput(f"a trace here has no prompts, arguments or results. To record them, {how_to_record}")
    return conversation


def _said(value: Any, role: str) -> str:
    """Return the last thing that `role` says in a value or, if it holds no messages, the whole of it."""
    events = list(events_in(value := decoded(value), role))
    texts = [each.text for each in events if isinstance(each, Said) and each.role == role]
    return texts[-1] if texts else text_of(value) if value and not events else ""


def _within_tools(spans: dict[str, Span]) -> set[str]:
    """Return the ids of the spans that lie inside a tool's."""
    children: dict[str, list[str]] = {}
    for key, span in spans.items():
        children.setdefault(span.parent, []).append(key)
    found: set[str] = set()
    due = [key for key, span in spans.items() if isinstance(span.activity, ToolSpan)]
    while due:
        below = children.pop(due.pop(), [])
        found.update(below)
        due += below
    return found
