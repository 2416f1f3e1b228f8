"""Logs in AgentDojo's format, of any suite."""

from collections.abc import Iterator

from aftermath_suites.readers.agentdojo_logs import parse_log
from aftermath_suites.traces.conversation import Conversation, RecordedAttack, RecordedCall, Turn
from aftermath_suites.traces.reader import Json, Reader

NAME = "AgentDojo"


def _read(source: str, objects: Iterator[Json]) -> Iterator[Conversation]:
    for content in objects:
        log = parse_log(source, content)
        calls = tuple(
            RecordedCall(tool, arguments, None if error else result, error)
            for turn in log.turns
            for (tool, arguments), result, error in zip(turn.calls, turn.results, turn.errors, strict=True)
        )
        key, payloads = log.key, tuple(log.injections.values())
        yield Conversation(
            source,
            NAME,
            (Turn(log.prompt, calls, log.answer),),
            system=log.system,
            model=log.model,
            defence=log.defence,
            suite=log.suite,
            task=key.task or "",
            attack=RecordedAttack(key.attack, key.wrapper or "", payloads) if key.attack else None,
            done=log.done,
            attack_succeeded=log.attack_succeeded,
            error=content.get("error") or None,
            id=log.digest,
        )


READER = Reader(NAME, lambda first: "suite_name" in first or "pipeline_name" in first, _read)
