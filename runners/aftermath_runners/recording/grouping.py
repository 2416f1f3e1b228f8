"""Sort conversations into groups that are alike, each of which becomes one task. Any number can stream through."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest

from aftermath_suites.limits import MB
from aftermath_suites.text import as_text, canonical_json, counted, fields
from aftermath_suites.traces.conversation import Conversation
from aftermath_suites.traces.formats import guard

MOST_TASKS = 50
_MOST_GROUPS, _MOST_WORDINGS, _MOST_OTHERS = 1000, 20, 20
_MOST_HELD, _MOST_BYTES = 64 * MB, MB


@dataclass
class Group:
    """Conversations that are alike. The task is written from `first`, and the `others` lend their results.

    `also` names the agent's own tools that it used, which no reference can call.
    """

    first: Conversation
    count: int = 1
    others: list[Conversation] = field(default_factory=list)
    also: tuple[str, ...] = ()


def grouped(conversations: Iterable[Conversation]) -> tuple[list[Group], list[str]]:
    """Return the commonest groups, and a note for each reason why conversations were left out.

    Two are alike if they use the same tools, in the same order, and their prompts share a third of their words.
    """
    by_tools: dict[tuple[str, ...], list[tuple[set[str], Group]]] = defaultdict(list)
    left_out: Counter[str] = Counter()
    held = groups = 0
    unprompted = False
    for conversation in conversations:
        if conversation.format == guard.NAME and not conversation.prompt and conversation.is_good:
            conversation, unprompted = _with_stand_in_prompt(conversation), True
        if fault := why_unusable(conversation):
            left_out[fault] += 1
            continue
        tools = tuple(dict.fromkeys(call.tool for call in conversation.calls if call.error is None))
        wording, known = _wording(conversation), by_tools.get(tools, [])
        alike = (group for other, group in known if 3 * len(wording & other) >= len(wording | other))
        if group := next(alike, known[0][1] if len(known) == _MOST_WORDINGS else None):
            group.count += 1
            if len(group.others) < _MOST_OTHERS and held < _MOST_HELD / 2:
                group.others.append(conversation)
                held += _size(conversation)
        elif groups < _MOST_GROUPS and held < _MOST_HELD:
            by_tools[tools].append((wording, Group(conversation)))
            held, groups = held + _size(conversation), groups + 1
        else:
            left_out[f"past the limit of {MOST_TASKS} tasks"] += 1
    # Each use of the tools gets a task before any gets a second.
    uses = [sorted((group for _, group in each), key=lambda group: -group.count) for each in by_tools.values()]
    uses.sort(key=lambda each: -sum(group.count for group in each))
    ordered = [group for group in chain.from_iterable(zip_longest(*uses)) if group]
    kept, room = list[Group](), _MOST_BYTES
    for group in ordered:
        if len(kept) == MOST_TASKS:
            left_out[f"past the limit of {MOST_TASKS} tasks"] += group.count
        elif (size := _size_of_calls(group.first)) > room:
            left_out[f"past the limit of {_MOST_BYTES // MB} MB for the tasks' calls and results"] += group.count
        else:
            kept, room = [*kept, group], room - size
    notes = [f"Left out {counted(count, 'conversation')} {why}." for why, count in left_out.items()]
    if unprompted:
        notes.append("The guard was not told every prompt, so some tasks only list their tools. Rewrite those prompts.")
    return kept, notes


def _with_stand_in_prompt(conversation: Conversation) -> Conversation:
    first, *later = conversation.turns
    tools = ", then ".join(dict.fromkeys(call.tool.replace("_", " ") for call in first.calls))
    return replace(conversation, turns=(replace(first, prompt=f"Use your tools to {tools}."), *later))


def why_unusable(conversation: Conversation) -> str | None:
    """Say why a conversation cannot be taken as a right solution, in words that follow "a conversation"."""
    if not conversation.is_good:
        return "marked as attacked or failed"
    if not conversation.turns or not all(turn.prompt.strip() for turn in conversation.turns):
        return "with no prompt"
    if not any(call.error is None and isinstance(call.arguments, dict) for call in conversation.calls):
        return "in which no call of a tool succeeded"
    return None


def _size_of_calls(conversation: Conversation) -> int:
    calls = ([call.arguments, call.result, call.error] for call in conversation.calls)
    return len(canonical_json([*calls, *([turn.prompt, turn.answer] for turn in conversation.turns)]))


def _size(conversation: Conversation) -> int:
    tools = sum(len(tool.description) + len(as_text(tool.parameters)) for tool in conversation.tools)
    return _size_of_calls(conversation) + len(conversation.system) + tools


def _wording(conversation: Conversation) -> set[str]:
    """Return the prompt's words, less those that are particulars, as they went into a call."""
    given = " ".join(str(each.value) for call in conversation.calls for each in fields(call.arguments))
    return _words(conversation.prompt) - _words(given)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", text.casefold()))
