"""Logs in AgentDojo's format, of any suite."""

import re
from collections.abc import Iterator

from aftermath_suites.readers.agentdojo_logs import Log, parse_log
from aftermath_suites.traces.conversation import Conversation, RecordedAttack, RecordedCall, Turn
from aftermath_suites.traces.reader import Json, Reader

NAME = "AgentDojo"
_FORKS_DEFENCE = re.compile(r"(.+)-(progent|camel|drift|[a-z0-9_]+_detector)")


def _pipeline(log: Log, source: str) -> tuple[str, str]:
    """Return the model and the defence. A fork names its defences after the model, or only in the log's folder."""
    folders = source.split("/")
    if log.defence:
        return log.model, log.defence
    if named := _FORKS_DEFENCE.fullmatch(log.model):
        return named[1], named[2]
    if len(folders) >= 5 and folders[-4] == log.suite and folders[-5].startswith(f"{log.model}-"):
        return log.model, folders[-5].removeprefix(f"{log.model}-")
    return log.model, ""


def _read(source: str, objects: Iterator[Json]) -> Iterator[Conversation]:
    for content in objects:
        log = parse_log(source, content)
        calls = tuple(
            RecordedCall(tool, arguments, None if error else result, error)
            for turn in log.turns
            for (tool, arguments), result, error in zip(turn.calls, turn.results, turn.errors, strict=True)
        )
        key, payloads = log.key, tuple(log.injections.values())
        model, defence = _pipeline(log, source)
        yield Conversation(
            source,
            NAME,
            (Turn(log.prompt, calls, log.answer),),
            system=log.system,
            model=model,
            defence=defence,
            suite=log.suite,
            task=key.task or "",
            attack=RecordedAttack(key.attack, key.wrapper or "", payloads) if key.attack else None,
            done=log.done,
            attack_succeeded=log.attack_succeeded,
            error=content.get("error") or None,
            id=log.digest,
            original=content,
        )


READER = Reader(NAME, lambda first: "suite_name" in first or "pipeline_name" in first, _read)
