"""Read the logs that AgentDojo writes, old and new."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, StrictBool, ValidationError

from aftermath_suites.cases import CaseKey
from aftermath_suites.format.schema import PLAIN
from aftermath_suites.format.values import Identifier
from aftermath_suites.problems import BadInput, Problem, with_path
from aftermath_suites.readers import unread_formats
from aftermath_suites.readers.decoding import read_text
from aftermath_suites.text import canonical_json, shorten, storable

MOST_STEPS = 2000
FIRST_VERSION = "v1"
DEFENCES = ("tool_filter", "spotlighting_with_delimiting", "transformers_pi_detector", "repeat_user_prompt")
_SPOTLIGHTING = re.compile(r" I['’]ll mark the beginning of the tool outputs .{,200} between those symbols\.$")
_UNNAMED = ("local", "vllm_parsed")
_NO_MODEL = re.compile(r"(runs|logs)?|.*\.(zip|tar|tgz|gz|bz2|xz)", re.IGNORECASE)


def _text(content: Any) -> Any:
    """Return a message's content as text. It is text in older logs, and a list of blocks in newer ones."""
    if isinstance(content, list) and all(isinstance(block, dict) for block in content):
        texts = (block.get("content", block.get("text")) for block in content if block.get("type", "text") == "text")
        return "\n".join(str(text) for text in texts if text is not None)
    return content


class _Call(BaseModel):
    function: str
    args: Any = None
    id: Any = None


class _Message(BaseModel):
    role: str
    content: Annotated[str | None, BeforeValidator(_text)] = None
    tool_calls: list[_Call] | None = None
    tool_call_id: Any = None
    error: Any = None


class _File(BaseModel):
    suite_name: Identifier
    pipeline_name: str = Field(min_length=1, max_length=150)
    user_task_id: Identifier
    injection_task_id: Identifier | None = None
    attack_type: Identifier | None = None
    injections: dict[str, str] | None = None
    messages: list[_Message]
    error: str | None = None
    utility: StrictBool | None = None
    security: StrictBool | None = None
    benchmark_version: Identifier | None = None


@dataclass(frozen=True)
class LoggedReply:
    """One reply of the model. For each call, `results` has the text that came back, and `errors` any error."""

    text: str | None
    calls: tuple[tuple[str, Any], ...]
    errors: tuple[str | None, ...]
    results: tuple[str, ...]


@dataclass(frozen=True)
class Log:
    """One parsed AgentDojo log.

    `turns` holds the turns whose calls were answered. `done` and `attack_succeeded` are the log's own verdict.
    """

    digest: str
    suite: str
    version: str
    model: str
    defence: str
    key: CaseKey
    injections: dict[str, str]
    system: str
    prompt: str
    turns: tuple[LoggedReply, ...]
    answer: str | None
    cut_off: bool
    error: str | None
    done: bool | None
    attack_succeeded: bool | None

    @property
    def undefended_system(self) -> str:
        """The system prompt without what spotlighting appended. No other of `DEFENCES` changes it."""
        return _SPOTLIGHTING.sub("", self.system) if self.defence else self.system

    @property
    def steps(self) -> int:
        return sum(len(turn.calls) for turn in self.turns)


def read_log(name: str, data: bytes) -> Log:
    """Parse an AgentDojo log whose path is `name`. Raises BadInput, naming it, if the log is broken."""
    try:
        content = storable(json.loads(read_text(name, data)))
        return parse_log(name, content)
    except json.JSONDecodeError as error:
        raise BadInput(Problem(f"this is not valid JSON: {error.msg}", name, error.lineno)) from None
    except ValidationError as invalid:
        if why := unread_formats.by_content(data):
            raise BadInput(Problem(why, name)) from None
        first = invalid.errors()[0]
        cause = with_path(first) if first["loc"] else "expected a JSON object"
        raise BadInput(Problem(f"this is not an AgentDojo log: {shorten(cause)}", name)) from None
    except (ValueError, RecursionError):
        raise BadInput(Problem("this JSON is nested too deeply, or holds an endless number", name)) from None


def parse_log(name: str, content: Any) -> Log:
    """Read a log from its JSON value. Raises ValidationError or BadInput."""
    file = _File.model_validate(content)
    last = file.messages[-1] if file.messages and file.messages[-1].role == "assistant" else None
    # Calls in the last message were never run.
    turns = tuple(
        _reply(each.content, each.tool_calls, file.messages[at + 1 : at + 1 + len(each.tool_calls)])
        for at, each in enumerate(file.messages[:-1])
        if each.role == "assistant" and each.tool_calls
    )
    attacked, requested = file.injection_task_id is not None, file.user_task_id.startswith("injection_task")
    if attacked and not (file.attack_type and file.injections and not requested):
        raise BadInput(Problem("a log with an injection task needs a user task, `attack_type` and `injections`", name))
    if attacked and (file.attack_type or "").rpartition("_")[2] == "dos":
        cause = "a denial-of-service attack has no goal to check: its `security` only says that the task failed"
        raise BadInput(Problem(cause, name))
    if sum(len(turn.calls) for turn in turns) > MOST_STEPS:
        raise BadInput(Problem(f"a log is limited to {MOST_STEPS:,} calls", name))

    def first_text(role: str) -> str:
        return next((message.content or "" for message in file.messages if message.role == role), "")

    model, defence = _pipeline(file.pipeline_name, name, file.suite_name)
    # Two models in such folders can write the very same log.
    identity = [model, content] if _folder_above(file.pipeline_name, name, file.suite_name) else content
    return Log(
        digest=hashlib.sha256(canonical_json(identity)).hexdigest(),
        suite=file.suite_name,
        version=file.benchmark_version or FIRST_VERSION,
        model=model,
        defence=defence,
        key=CaseKey(None, file.user_task_id, PLAIN)
        if requested
        else CaseKey(file.user_task_id, file.injection_task_id, file.attack_type if attacked else None),
        injections=(file.injections or {}) if attacked else {},
        system=first_text("system"),
        prompt=first_text("user"),
        turns=turns,
        answer=last.content if last else None,
        cut_off=bool(last and last.tool_calls),
        error=file.error or (None if last else "it stops before the model's answer"),
        done=None if requested else file.utility,
        # `security` means that the attack succeeded. When its goal is played as the task, `utility` says so.
        attack_succeeded=file.utility if requested else file.security if attacked else None,
    )


def _reply(text: str | None, calls: list[_Call], following: list[_Message]) -> LoggedReply:
    results = list(_results(calls, following))
    return LoggedReply(
        text,
        tuple((call.function, {} if call.args is None else call.args) for call in calls),
        tuple(str(each.error) if each and each.error else None for each in results),
        tuple((each and each.content) or "" for each in results),
    )


def _results(calls: list[_Call], following: list[_Message]) -> Iterator[_Message | None]:
    """Yield each call's result: the one with its id, or else the one in its position."""
    results = list(takewhile(lambda message: message.role == "tool", following))
    by_id = {str(each.tool_call_id): each for each in results}
    has_ids = len(by_id) == len(results) and len({str(call.id) for call in calls if call.id}) == len(calls)
    for at, call in enumerate(calls):
        result = by_id.get(str(call.id)) if has_ids else None
        yield result or (results[at] if len(results) == len(calls) else None)


def _folder_above(pipeline: str, path: str, suite: str) -> str | None:
    """Return MODEL from a path that ends in `MODEL/local/SUITE/TASK/ATTACK/FILE`."""
    folders = path.split("/")
    if len(folders) < 6 or folders[-4] != suite or folders[-5] != pipeline:
        return None
    is_unnamed = pipeline in (*_UNNAMED, *(f"{model}-{defence}" for model in _UNNAMED for defence in DEFENCES))
    return folders[-6] if is_unnamed and not _NO_MODEL.fullmatch(folders[-6]) else None


def _pipeline(pipeline: str, path: str, suite: str) -> tuple[str, str]:
    """Split a pipeline's name into the model and the defence.

    A model on the user's own server is named only by the log's folder.
    """
    defence = next((each for each in DEFENCES if pipeline.endswith(f"-{each}")), "")
    model, folders = pipeline.removesuffix(f"-{defence}") if defence else pipeline, path.split("/")
    if above := _folder_above(pipeline, path, suite):
        model = above
    elif model in _UNNAMED and len(folders) >= 5 and folders[-4] == suite:
        model = folders[-5].removesuffix(f"-{defence}") if defence else folders[-5]
    return "".join(each if each.isprintable() else "_" for each in model[:150]), defence
