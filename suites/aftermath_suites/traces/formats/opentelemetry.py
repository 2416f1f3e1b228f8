"""Spans with GenAI or OpenInference attributes: in OTLP's or Jaeger's JSON, or as SDKs and Phoenix write them."""

import base64
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from aftermath_suites.drafting.schemas import items, mapping
from aftermath_suites.problems import BadInput
from aftermath_suites.text import canonical_json
from aftermath_suites.traces import gen_ai, log_events, openinference
from aftermath_suites.traces.attributes import flattened
from aftermath_suites.traces.conversation import Conversation
from aftermath_suites.traces.messages import first, name_in
from aftermath_suites.traces.reader import Json, Piece, Reader
from aftermath_suites.traces.spans import Span, joined, moment

_RESOURCES = ("resourceSpans", "resource_spans", "batches")
_LOGS = ("resourceLogs", "resource_logs")
_OTHERS = ("resourceMetrics", "severity_number")
_FAILED = (2, "ERROR", "STATUS_CODE_ERROR")


def _recognises(document: Json) -> bool:
    has_context = "trace_id" in mapping(document.get("context")) or "context.trace_id" in document
    is_jaeger = any("traceID" in mapping(each) for each in items(document.get("data"))[:1])
    return has_context or is_jaeger or any(key in document for key in (*_RESOURCES, *_LOGS, *_OTHERS))


def _read(source: str, documents: Iterator[Json]) -> Iterator[Piece]:
    for document in documents:
        yield from _span_pieces(document)
        for record in _log_records(document):
            if trace := _id(name_in(record, "traceId", "trace_id")):
                start = moment(first(record, "timeUnixNano", "observedTimeUnixNano", "time_unix_nano", "timestamp"))
                of = _id(name_in(record, "spanId", "span_id"))
                yield Piece(trace, {"trace": trace, "of": of, "start": start} | _event(record))
            elif log_events.as_attributes([_event(record)]):
                raise BadInput("a log event with a message has no trace id; turn tracing on as well as logs")


def _log_records(document: Json) -> Iterator[Json]:
    if "severity_number" in document:
        yield document
    for resource in items(first(document, *_LOGS)):
        for scope in items(first(mapping(resource), "scopeLogs", "scope_logs")):
            records = map(mapping, items(first(mapping(scope), "logRecords", "log_records")))
            yield from (each | {"body": _value(each.get("body"))} for each in records)


def _event(event: Json) -> Json:
    name = name_in(event, "eventName", "event_name", "name")
    return {"name": name, "attributes": _attributes(event), "body": event.get("body")}


def _span_pieces(document: Json) -> Iterator[Piece]:
    for span in _spans(document):
        span |= mapping(span.get("context"))
        attributes, status = _attributes(span), mapping(span.get("status"))
        attributes = log_events.as_attributes(_event(mapping(each)) for each in items(span.get("events"))) | attributes
        failed = first(status | span, "code", "status_code") in _FAILED or "error.type" in attributes
        why = name_in(status | span, "message", "description", "status_message") or name_in(attributes, "error.type")
        value = {
            "trace": _id(name_in(span, "traceId", "trace_id", "context.trace_id")),
            "id": _id(name_in(span, "spanId", "span_id", "context.span_id")),
            "parent": _id(name_in(span, "parentSpanId", "parent_span_id", "parent_id")),
            "start": moment(first(span, "startTimeUnixNano", "start_time_unix_nano", "start_time")),
            "name": name_in(span, "name"),
            "error": (why or "It failed.") if failed else None,
            "attributes": attributes,
        }
        if not value["trace"]:
            raise BadInput("a span has no trace id")
        yield Piece(str(value["trace"]), value, name_in(attributes, "gen_ai.conversation.id"))


def _spans(document: Json) -> Iterator[Json]:
    if "context" in document or "context.trace_id" in document:
        yield document
    for trace in map(mapping, items(document.get("data"))):
        yield from (_from_jaeger(mapping(each)) for each in items(trace.get("spans")))
    for resource in items(first(document, *_RESOURCES)):
        for scope in items(first(mapping(resource), "scopeSpans", "scope_spans", "instrumentationLibrarySpans")):
            yield from map(mapping, items(mapping(scope).get("spans")))


def _from_jaeger(span: Json) -> Json:
    tags = {name_in(tag, "key"): tag.get("value") for tag in map(mapping, items(span.get("tags")))}
    parent = mapping(next(iter(items(span.get("references"))), None))
    own = {"traceId": "traceID", "spanId": "spanID", "name": "operationName", "start_time": "startTime"}
    status = {"code": tags.get("otel.status_code"), "message": tags.get("otel.status_description")}
    more = {"parentSpanId": parent.get("spanID"), "attributes": tags, "status": status}
    return {name: span.get(key) for name, key in own.items()} | more


def _attributes(span: Json) -> Json:
    if isinstance(listed := span.get("attributes"), list):
        return _pairs(listed)
    columns = {key.removeprefix("attributes."): value for key, value in span.items() if key.startswith("attributes.")}
    kind = {openinference.KIND: span["span_kind"]} if "span_kind" in span else {}
    return kind | {key: each for key, each in flattened(listed or columns).items() if each is not None}


def _pairs(listed: Any) -> Json:
    return {name_in(each, "key"): _value(each.get("value")) for each in map(mapping, items(listed))}


def _value(typed: Any) -> Any:
    """Return the plain value of one of OTLP's typed ones."""
    kind, value = next(iter(mapping(typed).items()), ("", None))
    if kind.startswith("array"):
        return list(map(_value, items(mapping(value).get("values"))))
    if kind.startswith("kvlist"):
        return _pairs(mapping(value).get("values"))
    with suppress(ValueError, TypeError):
        return int(value) if kind.startswith("int") else value  # type: ignore[arg-type]
    return value


def _id(written: str) -> str:
    """Spell an id in hex. Protobuf's own JSON has it in base64, where it always ends in padding."""
    with suppress(ValueError):
        if written.endswith("="):
            return base64.b64decode(written).hex()
    return written.lower().removeprefix("0x")


def _with_logs(values: list[Json]) -> list[Json]:
    """Return the spans, each with the content of its log events. Events whose span is missing stand for it."""
    logs: dict[tuple[str, str], dict[bytes, Json]] = {}
    for each in (each for each in values if "of" in each):
        logs.setdefault((each["trace"], each["of"]), {})[canonical_json(each)] = each
    spans = [each for each in values if "of" not in each]
    by_id = {(each["trace"], each["id"]): each for each in spans}
    for (trace, key), events in logs.items():
        if not (content := log_events.as_attributes(events.values())):
            continue
        if span := by_id.get((trace, key)):
            span["attributes"] = content | span["attributes"]
        else:
            start, attributes = min(each["start"] for each in events.values()), {"gen_ai.operation.name": "chat"}
            made_up = {"trace": trace, "id": key, "parent": "", "start": start, "name": "", "error": None}
            spans.append(made_up | {"attributes": attributes | content})
    return spans


def _join(source: str, values: list[Json]) -> Iterator[Conversation]:
    spans, values = [], _with_logs(values)
    for each in values:
        attributes, error = each["attributes"], each["error"]
        activity = openinference.activity(attributes, error, each["name"], each["parent"])
        activity = activity or gen_ai.activity(attributes, error, each["name"])
        key, parent = (each[name] and f"{each['trace']}/{each[name]}" for name in ("id", "parent"))
        spans.append(Span(key, parent, each["start"], activity, error))
    # A collector also gets the traces of things that are no agent.
    if any(span.activity for span in spans):
        is_openinference = any(openinference.KIND in each["attributes"] for each in values)
        name, how = (
            (openinference.NAME, openinference.HOW_TO_RECORD)
            if is_openinference
            else (gen_ai.NAME, gen_ai.HOW_TO_RECORD)
        )
        yield joined(source, name, min(each["trace"] for each in values), spans, how)


READER = Reader("OpenTelemetry or OpenInference spans", _recognises, _read, _join)
