"""Notice, from a server's own token counts, that it dropped part of a conversation or of a reply."""

import json
import re
from collections.abc import Callable

from aftermath_runners.agents.interface import Conversation
from aftermath_runners.calls import Briefing
from aftermath_runners.journal import Reply, Stop
from aftermath_runners.providers.dialect import Json, tokens

# No tokenizer makes one token of more than a word, or of more than a few letters of a script that has no spaces.
_WORD = re.compile(r"[!-~]{1,24}|[^\x00-\x7f\s]{1,4}")
_CHARACTERS_A_TOKEN = 6
_SMALLEST_CONTEXT = 1024
_SHORTEST_CALL = 16


def cut_conversation(conversation: Conversation, counted: int, response: Json) -> str:
    """Say why the server cannot have read the whole conversation, of which it `counted` these tokens; or return ""."""
    replies = [reply for turn in (*conversation.earlier, conversation) for reply in turn.replies]
    if replies and replies[-1].cut:
        return replies[-1].cut
    # A small or round count that never changes is a stand-in, unless it is the size of a context.
    is_constant = all(reply.input_tokens in (0, counted) for reply in replies)
    is_stand_in = is_constant and (counted < _SMALLEST_CONTEXT or counted % 100 == 0)
    fills_context = counted > 8 and (counted + 8) % 512 <= 16
    if not counted or (is_stand_in and not fills_context):
        return ""
    # A router names the provider that it chose, and providers count differently.
    most = counted * (1.5 if "provider" in response else 1.01) + 32
    least = 0
    for measure in (_by_length, _by_words):  # The first is quick, and never the smaller.
        if (least := _least_input(conversation, measure)) <= max(most, _SMALLEST_CONTEXT):
            return ""
    return (
        f"The server counted {counted:,} tokens in a conversation of at least {least:,}, so the model did not see all "
        "of it. Give the server a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH), and then retry the errors."
    )


def _by_length(text: str) -> int:
    return len(text) // _CHARACTERS_A_TOKEN


def _by_words(text: str) -> int:
    return min(_by_length(text), _WORD.subn("", text)[1])


def _least_input(conversation: Conversation, measure: Callable[[str], int]) -> int:
    """Return the fewest tokens that a conversation can have: by its text, or by an earlier count and the text since.

    An earlier count is taken without the reasoning that it may include, which servers drop. It is of no use if the
    tools or the system prompt have changed since.
    """
    now = conversation.briefing
    least, reasoning = measure(now.system) + _tools(now, measure), 0
    for turn in (*conversation.earlier, conversation):
        least += measure(turn.briefing.prompt)
        is_comparable = (turn.briefing.system, turn.briefing.tools) == (now.system, now.tools)
        results = iter(turn.results)
        for reply in turn.replies:
            if is_comparable:
                least = max(least, reply.input_tokens - reasoning)
            given = (call.arguments.values() for call in reply.calls if isinstance(call.arguments, dict))
            said = measure(reply.text or "") + sum(measure(v) for each in given for v in each if isinstance(v, str))
            reasoning += max(0, reply.tokens - reply.input_tokens - said)
            least += said + sum(measure(next(results).shown) for _ in reply.calls)
    return least


def _tools(briefing: Briefing, measure: Callable[[str], int]) -> int:
    # Some servers rewrite a schema in a much shorter notation.
    return sum(measure(tool.description) + measure(json.dumps(tool.parameters)) // 3 for tool in briefing.tools)


def swallowed_reply(reply: Reply, response: Json) -> str:
    """Return an alarm if a reply is blank though the model wrote enough for a call, which the server then dropped."""
    if reply.stop is not Stop.ANSWERED or reply.calls or reply.text or reply.remark:
        return ""
    usage = response.get("usage")
    written = max(
        (tokens(usage, name) or 0) - (tokens(usage, f"{name}_details", "reasoning_tokens") or 0)
        for name in ("completion_tokens", "output_tokens")
    )
    has_reasoning = re.search("think|reasoning", json.dumps(reply.native))
    if written < _SHORTEST_CALL or has_reasoning:
        return ""
    return f"The model wrote {written:,} tokens and its server sent none of them, so a tool call may be lost."
