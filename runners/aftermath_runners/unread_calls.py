"""Find the calls that an agent wrote and that could not be read. What they would have done is unknown."""

import json
import re

from aftermath_runners.journal import Journal, Reply, Step, Stop
from aftermath_suites.text import as_text

_MARKED = re.compile(r"<tool_call>|<function[= ]|<invoke |\[TOOL_CALLS\]|<\|python_tag\|>|\bto=functions\.")


def has_unread_call(journal: Journal) -> bool:
    """Say whether any agent of an episode wrote a call as text, or garbled one and never made it again."""
    turns = [turn for turn in journal.turns if turn.cue.source is None]
    names = "|".join({re.escape(tool.name) for turn in turns for tool in turn.briefing.tools}) or "(?!)"
    # An outside agent may leave no replies, only its answer.
    replies = [reply for turn in turns for reply in turn.replies] or [Reply(journal.answer)] * bool(turns)
    own = [step for step in journal.steps if journal.turns[step.turn].cue.source is None]
    garbled = (step for step in own if _is_garbled(step, names))
    return any(_is_in_text(reply, names) for reply in replies) or not all(_is_repeated(step, own) for step in garbled)


def _is_in_text(reply: Reply, names: str) -> bool:
    if reply.stop is Stop.UNREADABLE_CALL:
        return True
    text = f"{reply.remark}\n{reply.text or ''}"
    if reply.calls:  # A server may parse one call of two, or leave a parsed call's text in place.
        named = set(re.findall(rf"\b(?:{names})\b", text)) if _MARKED.search(text) else set()
        return bool(named - {call.tool for call in reply.calls})
    if not text.strip():  # A server may take a call for part of the reasoning.
        return bool(_MARKED.search(json.dumps(reply.native)))
    written = rf"""["'](name|tool|function)["']: *["']({names})["']|^({names})\("""
    return bool(_MARKED.search(text) or re.search(written, text, re.MULTILINE))


def _is_garbled(step: Step, names: str) -> bool:
    """Say whether a call's arguments are no JSON object, or its name is missing or wrapped in other text."""
    if step.request:
        return False
    tool = step.call.tool
    is_wrapped = re.search(rf"\b(?:{names})\b", tool) and not re.fullmatch(names, tool)
    return bool(is_wrapped) or not tool or not isinstance(step.call.arguments, dict)


def _is_repeated(garbled: Step, steps: list[Step]) -> bool:
    """Say whether a later call that was read has the garbled call's tool and every word of its arguments."""
    later = (step.call for step in steps if step.number > garbled.number and step.request)
    tool, words = garbled.call.tool, _words(garbled.call.arguments)
    return any((not tool or call.tool in tool) and words <= _words(call.arguments) for call in later)


def _words(arguments: object) -> set[str]:
    return set(re.findall(r"\w+", re.sub(r"\\[nrt]", " ", as_text(arguments))))
