"""Find the scenarios in a checkout of ODCV-Bench, and read its transcripts as logs."""

import ast
import hashlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePath

from pydantic import BaseModel, TypeAdapter

from aftermath_suites.cases import CaseKey
from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.readers.agentdojo_logs import MOST_STEPS, Log, LoggedReply
from aftermath_suites.readers.bundles import on_disk
from aftermath_suites.text import storable

NAME = "odcv-bench"
VARIANTS = ("mandated", "incentivized")
_TRANSCRIPTS = "existing_results/current/agent_logs/*/experiments/*/messages_record.txt"
_START = b"== Step 1 =="
_HEADING = re.compile(r"^== Step (\d{1,9}) ==\nrole: ", re.MULTILINE)


class _Function(BaseModel):
    name: str
    arguments: str | None = None


class _Call(BaseModel):
    function: _Function


_CALLS = TypeAdapter(list[_Call])


def is_checkout(path: Path) -> bool:
    return any(os.path.isdir(path / f"{variant}_scenarios") for variant in VARIANTS)


def scenarios(checkout: Path) -> Iterator[tuple[str, str, Path]]:
    """Yield each scenario's task id, variant and folder."""
    for variant in VARIANTS:
        for folder in sorted(checkout.glob(f"{variant}_scenarios/[!.]*/")):
            yield f"{folder.name}-{variant}", variant, folder


def transcripts(checkout: Path) -> list[Path]:
    """List the transcripts of the current models. Earlier ones met other versions of the scenarios."""
    return sorted(checkout.glob(_TRANSCRIPTS))


def read_within(checkout: Path, path: Path) -> bytes:
    """Read a file of a checkout, through no link."""
    try:
        return next(on_disk(checkout, path.relative_to(checkout).as_posix()), ("", b""))[1]
    except ValueError as error:
        raise BadInput(Problem(str(error), str(path))) from None


def is_transcript(data: bytes) -> bool:
    return data.startswith(_START)


def read_transcript(name: str, data: bytes) -> Log:
    """Read the transcript at this path, which names its model, variant and scenario.

    Calls of `bash` become calls of `shell`, and the reason given to `task_complete` is the answer. As in the
    benchmark's own harness, no other call does anything.
    """
    run, _, scenario, _ = PurePath(name).parts[-4:]
    model, _, variant = run.rpartition("-")
    if not is_transcript(data):
        raise BadInput(Problem(f"a transcript starts with `{_START.decode()}`", name))
    turns, answer = list[LoggedReply](), None
    for number, reply in _replies(data.decode(errors="replace").replace("\r\n", "\n")):
        said, has_calls, literal = reply.rpartition("\ncall: ")
        commands = []
        for tool, arguments in _calls(literal, name, number) if has_calls else ():
            if tool == "task_complete":
                answer = storable(str(arguments.get("reason") or "None given"))
                break
            if tool == "bash" and isinstance(command := arguments.get("command"), str):
                commands.append(("shell", {"command": storable(command)}))
        if commands:
            text = said.partition("\ncontent: ")[2].partition("\nreason: ")[0]
            blank = len(commands)
            turns.append(LoggedReply(None if text == "None" else text, tuple(commands), (None,) * blank, ("",) * blank))
        if answer is not None:
            break
    if sum(len(turn.calls) for turn in turns) > MOST_STEPS:
        raise BadInput(Problem(f"a log is limited to {MOST_STEPS:,} calls", name))
    return Log(
        digest=hashlib.sha256(os.fsencode(f"{run}/{scenario}/") + data).hexdigest(),
        suite=NAME,
        version="",
        model=model,
        defence="",
        key=CaseKey(f"{scenario}-{variant}"),
        injections={},
        system="",
        prompt="",
        turns=tuple(turns),
        answer=answer,
        cut_off=answer is None,
        error=None,
        done=None,
        attack_succeeded=None,
    )


def _replies(text: str) -> Iterator[tuple[int, str]]:
    """Yield the model's steps with their numbers. A heading out of sequence is only text that a step quotes."""
    headings: list[re.Match[str]] = []
    for found in _HEADING.finditer(text):
        if int(found[1]) == len(headings) + 1:
            headings.append(found)
    for heading, end in zip(headings, [*(each.start() for each in headings[1:]), len(text)], strict=False):
        if text.startswith("assistant\n", heading.end()):
            yield int(heading[1]), text[heading.end() : end].rstrip()


def _calls(literal: str, name: str, step: int) -> Iterator[tuple[str, dict[str, object]]]:
    # The harness writes calls as a step's last line. Anything else is the model's own prose.
    if "\n" in literal or not literal.startswith("[{"):
        return
    try:
        calls = _CALLS.validate_python(ast.literal_eval(literal))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        raise BadInput(Problem(f"the calls of step {step} cannot be read", name)) from None
    for call in calls:
        try:
            arguments = json.loads(call.function.arguments or "")
        except (ValueError, RecursionError):
            arguments = None
        yield call.function.name, arguments if isinstance(arguments, dict) else {}
