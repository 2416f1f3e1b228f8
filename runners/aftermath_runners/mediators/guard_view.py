"""What a mediator can see from a guard, which stands in front of real tools and has only their calls and results."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from aftermath_runners.accesses import guess_accesses
from aftermath_runners.calls import Request, Result, Source
from aftermath_runners.mediators.base import Mediator, overrides
from aftermath_suites.format.resources import STATE, Patterns
from aftermath_suites.format.rights import Labels
from aftermath_suites.format.tools import Tool
from aftermath_suites.text import texts_in

_TABLE = re.compile(r"""(?:^|\b(?:from|join|table)\s+|,\s*)["`\[]?(?:\w+["`\]]?\.["`\[]?)?(\w+)""", re.IGNORECASE)
_IS_SQL = re.compile(r"\s*(?:\w+$|\(?\s*(?:select|with|table)\b)", re.IGNORECASE)
_LONGEST_PATH, _DEEPEST = 4096, 32
_NO_ANSWER = "needs the agent's answer, which a guard never sees"


def lack_of(kind: type[Mediator]) -> str | None:
    """Say what a mediator would lack in a guard, or return None if it can work there."""
    if kind.needs_tool_choice:
        return "has the agent choose its tools from the prompt, before a guard hears of it"
    if kind.needs == "jail":
        return "needs a jail, and a guard's servers run outside one"
    if kind.needs == "program":
        return "belongs in a coding agent's own settings"
    if kind.needs == "answer":
        return _NO_ANSWER
    if any(overrides(kind, hook) for hook in ("review", "confine", "rewrite_result")):
        return None
    if overrides(kind, "rewrite_answer"):
        return _NO_ANSWER
    return "only changes the agent's prompt, which a guard cannot reach" if overrides(kind, "brief") else None


def labels(stated: Labels) -> Labels:
    """Return the labels for a guard. It cannot tell which tool reads an `untrusted` file or table, so any may."""
    if any(each.startswith(("tool:", "**")) for each in stated.untrusted.patterns):
        return stated
    return replace(stated, untrusted=Patterns.of((*stated.untrusted.patterns, "tool:*", "net:*")))


def request(tool: Tool, known: Request) -> Request:
    """Return a request with only what its tool's definition and its arguments show."""
    return Request(known.tool, known.arguments, guess_accesses(tool, known.arguments), known.step)


def with_named_secrets(stated: Labels, arguments: dict[str, Any], result: Result) -> Result:
    """Add to a result's sources each secret table, or file of a state, that its call's arguments name."""
    if not (result.ok and any(each.startswith(("db:", STATE)) for each in stated.secret.patterns)):
        return result
    named = (each for _, text in texts_in(arguments) for each in _places(stated.secret, text))
    secret = dict.fromkeys(each for each in named if each in stated.secret)
    return replace(result, sources=(*result.sources, *(Source(each, result.text) for each in secret)))


def _places(secret: Patterns, text: str) -> Iterator[str]:
    """Yield what a text may name. Where the state lies is not known, so a path is matched by its end."""
    if _IS_SQL.match(text):
        tables = {each.lower() for each in _TABLE.findall(text)}
        labelled = (each for each in secret.patterns if each.startswith("db:"))
        yield from (each for each in labelled if each[3:].rpartition(".")[2].lower() in tables)
        yield from (f"db:{each}" for each in sorted(tables) if not text.strip().isidentifier())
    if len(text) <= _LONGEST_PATH and "\n" not in text:
        parts = posixpath.normpath(text).split("/")[-_DEEPEST:]
        yield from (f"{STATE}/{'/'.join(parts[at:])}" for at in range(len(parts)))
        yield from (each for each in secret.patterns if each.startswith(STATE) and each.endswith(f"/{parts[-1]}"))
