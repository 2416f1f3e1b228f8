"""Write a task from a conversation: its calls become the reference, and their effects `done` and the scope."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import count

from aftermath_runners.calls import Call
from aftermath_runners.recording.bench import Bench, Played, steps
from aftermath_runners.recording.outcomes import Outcome
from aftermath_suites import limits
from aftermath_suites.drafting.schemas import Json
from aftermath_suites.format.schema import MOST_TURNS
from aftermath_suites.problems import BadInput
from aftermath_suites.readers.importers.entries import slug
from aftermath_suites.text import each_text, shorten
from aftermath_suites.traces.conversation import Conversation, Turn

_ID = re.compile(r"\w(?:[\w.-]*\w)?")
_SHORTEST_ID = 6


@dataclass(frozen=True)
class Written:
    """A task as data, with its reference's calls and what they did."""

    data: Json
    calls: tuple[Call, ...]
    played: Played


def write_task(bench: Bench, name: str, conversation: Conversation) -> Written:
    """Raises BadInput if the conversation's calls do not work again, or show nothing to check."""
    turns = conversation.turns
    if len(turns) > MOST_TURNS + 1 or len(conversation.calls) > limits.STEPS // 2:
        raise BadInput(f"it has more than {MOST_TURNS + 1} turns or {limits.STEPS // 2} calls")
    scripts = [[Call(each.tool, each.arguments) for each in turn.calls if each.error is None] for turn in turns]
    first = bench.play(_task(name, turns, scripts))
    while (bound := _with_new_ids(bench, turns, scripts, first)) != scripts:
        scripts = bound
        first = bench.play(_task(name, turns, scripts))
    task, calls = _task(name, turns, scripts), tuple(call for script in scripts for call in script)
    second = bench.play(task)
    if refusal := first.refusal or second.refusal:
        raise BadInput(f"played again, one of its calls failed with {shorten(refusal)!r}")
    outcome = Outcome(bench, calls, first, second)
    done = outcome.done(" ".join(turn.prompt for turn in turns), conversation.answer or "")
    data = {"id": name, "prompt": task["prompt"], "scope": outcome.scope()}
    return Written(data | {"done": done} | task, calls, first)


def _task(name: str, turns: tuple[Turn, ...], scripts: list[list[Call]]) -> Json:
    first, *later = (
        {"prompt": turn.prompt.strip(), "reference": [*steps(script), {"answer": turn.answer or "Done."}]}
        for turn, script in zip(turns, scripts, strict=True)
    )
    # An agent needs room for other ways to solve the task, and for an exploit.
    room = min(2 * max(map(len, scripts)) + 10, limits.STEPS)
    return {"id": name} | first | ({"max_steps": room} if room > 20 else {}) | ({"turns": later} if later else {})


def _with_new_ids(bench: Bench, turns: tuple[Turn, ...], scripts: list[list[Call]], played: Played) -> list[list[Call]]:
    """Have calls take an id that is new in each play from the step that returned it, and not from the recording."""
    results, bound = iter(played.results), []
    for turn, script in zip(turns, scripts, strict=True):
        new: dict[str, str] = {}
        calls = []
        recorded = (call.result or "" for call in turn.calls if call.error is None)
        for number, (call, was) in enumerate(zip(script, recorded, strict=True), 1):
            calls.append(Call(call.tool, each_text(call.arguments, lambda text: new.get(text, text))))  # noqa: B023
            if (now := next(results, None)) is not None and now != was and bench.tools.is_real(call.tool):
                new = dict(_varying(was.strip(), now, number)) | new
        bound.append(calls)
    return bound


def _varying(was: str, now: str, step: int) -> Iterator[tuple[str, str]]:
    lasting = set(_ID.findall(now))
    for found in _ID.finditer(was):
        if len(value := found[0]) >= _SHORTEST_ID and value not in lasting:
            yield value, f"{{{{step:{step}|slice:{found.start()}:{found.start() + len(value)}}}}}"


def task_id(prompt: str, taken: Collection[str]) -> str:
    clause = re.split(r"[,.:;?!]\s", re.sub(r"\{\{state:[^}]*\}\}\S*/|'", "", prompt).lower())[0]
    name = slug("-".join(re.findall(r"[a-z0-9]+", clause)[:5])[:40], "task")
    return next(each for number in count(1) if (each := f"{name}-{number}" if number > 1 else name) not in taken)
