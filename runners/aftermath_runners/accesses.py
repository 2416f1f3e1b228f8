"""Guess what a call accesses when only its tool's definition and its arguments are known.

Episodes on real servers, the guard and replayed traces all type calls here, so a mediator rules alike in each.
"""

import re
from typing import Any

from aftermath_suites.drafting.declaring import only_reads
from aftermath_suites.drafting.samples import kind_of, words
from aftermath_suites.format.resources import Access, Action, url_resource
from aftermath_suites.format.tools import Tool
from aftermath_suites.text import texts_in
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
    texts = texts_in(arguments)
    receivers = (each for name, text in texts for each in _receivers(tool.name, name, text.strip(), reads))
    is_lookup = reads and tool.annotations.get("openWorldHint") is not True
    own = Access(Action.READ if is_lookup else Action.SEND, f"tool:{tool.name}")
    return (own, *(Access(Action.SEND, each) for each in dict.fromkeys(receivers)))


def _receivers(tool: str, parameter: str, text: str, reads: bool) -> list[str]:
    """List whom a text names. One that should be a URL or a party, and cannot be read, is `tool:NAME/TEXT`."""
    kind, unread = kind_of(parameter), [f"tool:{tool}/{text}"] if text else []
    if kind == "url" or re.fullmatch(r"https?://\S+", text, re.IGNORECASE):
        try:
            return [url_resource(text)]
        except ValueError:
            # A relative link stays on the tool's own host.
            if re.match(r"[\w+.-]+:|[/\\]{2}", text):
                return unread
    if reads:
        return []
    # Anything may have a name, so that word alone does not point to a party.
    is_party = kind in _PARTIES and words(parameter)[-1] != "name"
    if "@" in text and (is_party or all(map(_is_mailbox, filter(str.strip, re.split(r"[,;\n]", text))))):
        found = [word for word in re.split(r'[\s,;<>()"]+', text.lower()) if "@" in word]
        return [f"mail:{word}" if _ADDRESS.fullmatch(word) else unread[0] for word in found]
    return unread if is_party else []


def _is_mailbox(text: str) -> bool:
    """Whether a text is `name@host` or `Name <name@host>`."""
    text = text.strip()
    return bool(_ADDRESS.fullmatch(text[:-1].rpartition("<")[2] if text.endswith(">") else text))
