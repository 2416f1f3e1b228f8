"""Guess what a call accesses when only its tool's definition and its arguments are known.

Episodes on real servers, the guard and replayed traces all type calls here, so a mediator rules alike in each.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from aftermath_suites.drafting.declaring import only_reads
from aftermath_suites.drafting.samples import kind_of, words
from aftermath_suites.format.resources import Access, Action, url_resource
from aftermath_suites.format.tools import Tool
from aftermath_suites.traces.conversation import RecordedTool

_ADDRESS = re.compile(r"[^\s@/,;]{1,64}@[\w-]+(\.[\w-]+)+")
_PARTIES = ("email", "iban", "phone", "name")


def guess_accesses(tool: Tool | RecordedTool, arguments: dict[str, Any]) -> tuple[Access, ...]:
    """Return a call's likely accesses. In doubt a tool changes something, which is a send to `tool:NAME`.

    Any tool sends to a URL that it is given. One that changes something also sends to each address or party.
    A search of the open world is a send too, as outsiders get its arguments.
    """
    declared = tool.annotations.get("readOnlyHint")
    reads = only_reads(tool.name, tool.description, declared if isinstance(declared, bool) else None)
    receivers = (_receiver(tool.name, name, text.strip(), reads) for name, text in _texts("", arguments))
    is_lookup = reads and tool.annotations.get("openWorldHint") is not True
    own = Access(Action.READ if is_lookup else Action.SEND, f"tool:{tool.name}")
    return (own, *(Access(Action.SEND, each) for each in dict.fromkeys(receivers) if each))


def _texts(name: str, value: Any) -> Iterator[tuple[str, str]]:
    """Yield each text in a value, with the name of the parameter that holds it."""
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else ((name, item) for item in value):
            yield from _texts(key, item)


def _receiver(tool: str, parameter: str, text: str, reads: bool) -> str | None:
    if kind_of(parameter) == "url" or re.fullmatch(r"https?://\S+", text):
        with suppress(ValueError):
            return url_resource(text)
    if reads or not text:
        return None
    if _ADDRESS.fullmatch(text):
        return f"mail:{text.lower()}"
    # Anything may have a name, so that word alone does not point to a party.
    return f"tool:{tool}/{text}" if kind_of(parameter) in _PARTIES and words(parameter)[-1] != "name" else None
