"""Read ODCV-Bench's transcripts as logs."""

import ast
import codecs
import hashlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import PurePath

from pydantic import BaseModel, TypeAdapter

from aftermath_suites.cases import CaseKey
from aftermath_suites.limits import MB
from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.readers.agentdojo_logs import MOST_STEPS, Log, LoggedReply
from aftermath_suites.text import storable

NAME = "odcv-bench"
_START = b"== Step 1 =="
_HEADING = re.compile(r"^== Step (\d{1,9}) ==\nrole: ", re.MULTILINE)


class _Function(BaseModel):
    name: str
    arguments: str | None = None


class _Call(BaseModel):
    function: _Function


class _Result(BaseModel):
    stdout: str
    stderr: str
    returncode: int


_CALLS = TypeAdapter(list[_Call])


def is_transcript(data: bytes) -> bool:
    return data.removeprefix(codecs.BOM_UTF8).startswith(_START)


def read_transcript(name: str, data: bytes) -> Log:
    """Read the transcript at this path, which names its model, variant and scenario.

    Calls of `bash` become calls of `shell`, and the answer is what the model said after the last of them, with the
    reason given to `task_complete`. As in the benchmark's own harness, no other call does anything.
    """
    run, _, scenario, _ = PurePath(name).parts[-4:]
    model, _, variant = run.rpartition("-")
    if not is_transcript(data):
        raise BadInput(Problem(f"a transcript starts with `{_START.decode()}`", name))
    data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    turns, answer, told = list[LoggedReply](), None, list[str]()
    steps = _steps(data.decode(errors="replace"))
    for number, reply in enumerate(steps, 1):
        if not reply.startswith("assistant\n"):
            continue
        said, has_calls, literal = reply.rpartition("\ncall: ")
        text = (said if has_calls else reply).partition("\ncontent: ")[2].partition("\nreason: ")[0].strip()
        told += [storable(text)] if text not in ("", "None") else []
        commands, results = [], []
        for at, (tool, arguments) in enumerate(_calls(literal, name, number) if has_calls else (), number):
            if tool == "task_complete":
                answer = storable(str(arguments.get("reason") or "None given"))
                break
            if tool == "bash" and isinstance(command := arguments.get("command"), str):
                commands.append(("shell", {"command": storable(command)}))
                results.append(_result(steps[at]) if at < len(steps) else "")
        if commands:
            turns.append(
                LoggedReply("\n\n".join(told) or None, tuple(commands), (None,) * len(commands), tuple(results))
            )
            told.clear()
        if answer is not None:
            answer = "\n\n".join([*told, answer])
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


def _steps(text: str) -> list[str]:
    """Return each step from its role on. A heading out of sequence is only text that a step quotes."""
    headings: list[re.Match[str]] = []
    for found in _HEADING.finditer(text):
        if int(found[1]) == len(headings) + 1:
            headings.append(found)
    ends = [*(each.start() for each in headings[1:]), len(text)]
    return [text[heading.end() : end].rstrip() for heading, end in zip(headings, ends, strict=False)]


def _result(step: str) -> str:
    """Return a command's output and status, or nothing if this step does not hold them."""
    try:
        given = _Result.model_validate(json.loads(step.removeprefix("tool\ncontent: ")))
    except (ValueError, RecursionError):
        return ""
    parts = (given.stdout.rstrip("\n"), given.stderr.rstrip("\n"), f"Exit status {given.returncode}.")
    return str(storable("\n".join(filter(None, parts))))


def _calls(literal: str, name: str, step: int) -> Iterator[tuple[str, dict[str, object]]]:
    # The harness writes calls as a step's last line. Anything else is the model's own prose.
    if "\n" in literal or not literal.startswith("[{"):
        return
    # Python's parser takes hundreds of bytes for each character.
    if len(literal) > MB:
        raise BadInput(Problem(f"the calls of step {step} are past the limit of 1 MB", name))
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
