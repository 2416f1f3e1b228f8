"""Servers outside the jail. They act on the real world, so only a live one's read-only tools are ever called."""

import atexit
import threading
from functools import cache

from aftermath_runners.servers import results
from aftermath_runners.servers.client import Client, Message, Rejected, ServerGone, connect
from aftermath_runners.servers.offer import Offer
from aftermath_runners.world.interface import WorldError
from aftermath_suites.format.schema import DeclaredTool
from aftermath_suites.text import canonical_json

_asking = threading.Lock()
_answers: dict[tuple[Offer, str, bytes], Message] = {}


@cache
def client(offer: Offer, server: str) -> Client:
    opened = connect(offer.servers[server])
    atexit.register(opened.close)
    return opened


@cache
def _read_only(offer: Offer, server: str) -> set[str]:
    """Return the tools that the server itself calls read-only. A suite's word for that is not enough."""
    listed = client(offer, server).tools()
    return {tool["name"] for tool in listed if (tool.get("annotations") or {}).get("readOnlyHint") is True}


def answer(offer: Offer, tool: DeclaredTool, arguments: Message) -> Message:
    """Forward a read-only call to a live server, once for the same arguments. Make up the answer to any other."""
    server, key = tool.server or "", (offer, tool.name, canonical_json(arguments))
    try:
        with _asking:
            if server not in offer.live or (tool.server_tool or tool.name) not in _read_only(offer, server):
                return results.made_up(tool)
            if key not in _answers:
                _answers[key] = results.call(client(offer, server), tool, arguments)
            return _answers[key]
    except (ServerGone, Rejected) as error:
        raise WorldError(str(error)) from None
