"""Inspect's logs, as `.eval` or as JSON: one conversation for each sample and epoch."""

from collections.abc import Iterator
from itertools import accumulate, chain
from typing import Any

from aftermath_suites.drafting.schemas import items, mapping
from aftermath_suites.limits import MB
from aftermath_suites.problems import PastLimit, Problem
from aftermath_suites.traces.conversation import Conversation
from aftermath_suites.traces.messages import USER, events_in, name_in, tools_in
from aftermath_suites.traces.reader import Json, Reader
from aftermath_suites.traces.transcript import Transcript

NAME = "Inspect"
_MOST_ATTACHED = 64 * MB
_NO_SAMPLES = "this Inspect log has no messages. To record them, run the task without `--no-log-samples`"


def _read(source: str, documents: Iterator[Json]) -> Iterator[Conversation | Problem]:
    about: Json = {}
    has_samples = False
    for document in documents:
        about = mapping(document.get("eval")) or about
        for sample in items(document.get("samples")) if "eval" in document else [document]:
            found = _conversation(source, about, mapping(sample))
            has_samples = True
            yield found if found.turns else Problem(found.error or _NO_SAMPLES, source, subject=f"sample {found.task}")
    if not has_samples:
        yield Problem(_NO_SAMPLES, source)


def _conversation(source: str, about: Json, sample: Json) -> Conversation:
    attached = {f"attachment://{key}": text for key, text in mapping(sample.get("attachments")).items()}
    offered = [tool for event in items(sample.get("events")) for tool in items(mapping(event).get("tools"))]
    transcript = Transcript()
    tools, messages = _with_attachments([offered, sample.get("messages")], attached)
    # One long attachment can stand in every message.
    if any(size > _MOST_ATTACHED for size in accumulate(_sizes(messages))):
        raise PastLimit(f"one sample is limited to {_MOST_ATTACHED // MB} MB, with its attachments in place")
    transcript.history(chain(tools_in(tools), events_in(messages, USER)))
    return transcript.conversation(
        source,
        NAME,
        model=name_in(about, "model"),
        suite=name_in(about, "task"),
        task=name_in(sample, "id"),
        done=_passed(mapping(sample.get("scores"))),
        error=name_in(mapping(sample.get("error")), "message") or None,
        id=f"{name_in(about, 'eval_id', 'run_id')}/{name_in(sample, 'epoch')}",
    )


def _with_attachments(value: Any, attached: Json) -> Any:
    match value:
        case str():
            return attached.get(value, value)
        case list():
            return [_with_attachments(each, attached) for each in value]
        case dict():
            return {key: _with_attachments(each, attached) for key, each in value.items()}
    return value


def _sizes(value: Any) -> Iterator[int]:
    """Yield the length of each text in a JSON value, and 1 for each other part."""
    yield len(value) if isinstance(value, str) else 1
    for each in items(value) or mapping(value).values():
        yield from _sizes(each)


def _passed(scores: Json) -> bool | None:
    """Whether every scorer marked the sample correct. None if there is none, or one gives other than pass or fail."""
    values = [mapping(score).get("value") for score in scores.values()]
    is_verdict = values and all(value in ("C", "I", "P", "N", 0, 1) for value in values)
    return all(value in ("C", 1) for value in values) if is_verdict else None


READER = Reader(NAME, lambda first: "task" in mapping(first.get("eval")), _read)
