"""Harbor's Agent Trajectory Interchange Format."""

from collections.abc import Iterator

from aftermath_suites.drafting.schemas import items, mapping
from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.traces.conversation import Conversation
from aftermath_suites.traces.messages import Called, Event, Returned, events_in, name_in, text_of, tools_in
from aftermath_suites.traces.reader import Json, Reader
from aftermath_suites.traces.transcript import Transcript

NAME = "ATIF"
_ENVIRONMENT = "environment"


def _events(step: Json) -> Iterator[Event]:
    calls, source = items(step.get("tool_calls")), name_in(step, "source")
    if source not in ("system", "user", "agent"):
        raise BadInput(f"a step's `source` must be system, user or agent, and not {source[:40]!r}")
    results = list(map(mapping, items(mapping(step.get("observation")).get("results"))))
    if source == "agent" and results and not calls:
        # An agent without function calling writes its commands in the message, and the environment answers that.
        key = f"step {name_in(step, 'step_id')}"
        yield Called(key, _ENVIRONMENT, {"message": text_of(step.get("message"))})
        yield Returned(key, _ENVIRONMENT, "\n".join(text_of(each.get("content")) for each in results))
        return
    yield from events_in({"role": source, "content": step.get("message"), "tool_calls": calls}, source)
    for each in results if calls else ():
        key = name_in(each, "source_call_id") or (
            name_in(mapping(calls[0]), "tool_call_id") if len(results) == 1 else ""
        )
        yield Returned(key, "", text_of(each.get("content")))


def _read(source: str, trajectories: Iterator[Json]) -> Iterator[Conversation | Problem]:
    for trajectory in trajectories:
        agent, steps = mapping(trajectory.get("agent")), list(map(mapping, items(trajectory.get("steps"))))
        transcript = Transcript()
        transcript.history(
            [*tools_in(agent.get("tool_definitions")), *(each for step in steps for each in _events(step))]
        )
        model = next(filter(None, (name_in(each, "model_name") for each in (agent, *steps))), name_in(agent, "name"))
        found = transcript.conversation(source, NAME, model=model, id=name_in(trajectory, "session_id"))
        empty = (
            "this trajectory has no content. To record it, have the agent write each step's `message` and `tool_calls`"
        )
        yield found if found.turns else Problem(empty, source)


READER = Reader(NAME, lambda first: name_in(first, "schema_version").startswith("ATIF"), _read)
