"""Langfuse's exports: a trace with its observations, a page of its API, or rows of traces and of observations."""

from collections.abc import Iterator

from aftermath_suites.drafting.schemas import items, mapping
from aftermath_suites.traces import gen_ai, openinference
from aftermath_suites.traces.conversation import Conversation
from aftermath_suites.traces.messages import decoded, first, name_in, tools_in
from aftermath_suites.traces.reader import Json, Piece, Reader
from aftermath_suites.traces.spans import Activity, AgentSpan, Span, joined, model_span, moment, tool_span

NAME = "Langfuse"
_HOW_TO_RECORD = (
    "leave `capture_input` and `capture_output` on, and export the observations with their input and output"
)
_TRACE, _START = ("traceId", "trace_id"), ("startTime", "start_time")


def _is_observation(row: Json) -> bool:
    return "type" in row and bool(first(row, *_TRACE) and first(row, *_START))


def _recognises(document: Json) -> bool:
    row = mapping(next(iter(items(document.get("data"))), document))
    is_trace = {"id", "timestamp", "input"} <= row.keys() and bool({"sessionId", "session_id"} & row.keys())
    return isinstance(row.get("observations"), list) or is_trace or _is_observation(row)


def _read(source: str, documents: Iterator[Json]) -> Iterator[Piece]:
    rows = (mapping(row) for document in documents for row in items(document.get("data")) or [document])
    for number, row in enumerate(rows):
        if _is_observation(row):
            yield Piece(name_in(row, *_TRACE), row)
            continue
        trace = mapping(row.get("trace")) or row
        observations = items(row.get("observations") or trace.get("observations"))
        key = name_in(trace, "id") or f"{source}#{number}"
        yield Piece(key, {"traceId": key, "id": "the trace"} | {side: trace.get(side) for side in ("input", "output")})
        yield from (Piece(key, each) for each in observations if isinstance(each, dict))


def _activity(row: Json, error: str | None, parent: str) -> Activity:
    metadata = mapping(decoded(row.get("metadata")))
    attributes = mapping(decoded(metadata.get("attributes")))
    kind, given, gave = name_in(row, "type").upper(), row.get("input"), row.get("output")
    tool = name_in(attributes, "gen_ai.tool.name", "tool.name", "ai.toolCall.name")
    if kind == "GENERATION":
        more = [*gen_ai.briefing(attributes), *tools_in(metadata.get("tools"))]
        return model_span(name_in(row, "model", "providedModelName", "provided_model_name"), given, gave, more)
    if event := openinference.tool_event(attributes, error, parent):
        return event
    if given is None and (ran := gen_ai.tool_run(attributes, error, name_in(row, "name"))):
        given, gave = ran.call.arguments, ran.outcome.result if gave is None else gave
    if "TOOL" in (kind, attributes.get(openinference.KIND)) or (tool and given is not None):
        key = name_in(attributes, "gen_ai.tool.call.id", "ai.toolCall.id")
        return tool_span(key, tool or name_in(row, "name"), given, gave, error)
    return AgentSpan(given, gave)


def _join(source: str, rows: list[Json]) -> Iterator[Conversation]:
    spans = []
    for row in rows:
        failed = row.get("level") == "ERROR"
        error = (name_in(row, "statusMessage", "status_message") or "It failed.") if failed else None
        parent = name_in(row, "parentObservationId", "parent_observation_id")
        activity = _activity(row, error, parent)
        spans.append(Span(name_in(row, "id"), parent, moment(first(row, *_START)), activity, error))
    yield joined(source, NAME, name_in(rows[0], *_TRACE), spans, _HOW_TO_RECORD)


READER = Reader(NAME, _recognises, _read, _join, order=200)
