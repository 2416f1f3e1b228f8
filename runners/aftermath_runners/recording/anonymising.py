"""Replace the keys, names and addresses in conversations, each by the same made-up value wherever it stands."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from aftermath_runners.recording.values import MAIL_ADDRESS, decoded, fields_of_text, is_prose, names_a_key
from aftermath_suites.drafting.samples import words
from aftermath_suites.text import Field, as_text, counted, fields
from aftermath_suites.traces.conversation import Conversation

KEY, NAME, MAIL, STREET, NUMBER = "key", "name", "mail address", "street address", "phone or account number"

_KEY = re.compile(
    r"\b(?:sk-|[sr]k_(?:live|test)_|gsk_|xai-|hf_|gh[opsu]_|github_pat_|glpat-|xox[abeprs]-|AIza|whsec_)[\w-]{16,}"
    r"|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]+-----END [A-Z ]*PRIVATE KEY-----",
    re.ASCII,
)
_LABELLED = re.compile(
    r"""\b(?=([A-Za-z][\w-]{0,40}(?: key)?)["']?(?:(?::| is| =) +|=)["']?([^\s"',;&]{0,500}[^\s"',;&.]))"""
)
_BEARER = re.compile(r"\bBearer +([\w.~+/=-]*[\w=])")
_IN_A_URL = re.compile(r"://[^\s:/@]{0,100}:([^\s/@]{1,500})@")
_SCHEME = re.compile(r"^(?:Bearer|Basic|Token) +", re.IGNORECASE)
_NUMBER = re.compile(r"\b[A-Z]{2}\d\d[A-Z0-9]{11,30}\b|\+\d[\d ()-]{7,18}\d")
_GREETED = re.compile(r"\b(?:Dear|Hi|Hello|Mr|Mrs|Ms|Dr|[Mm]y name is)\.? ([A-Z][^\W\d_]+(?: [A-Z][^\W\d_]+)?)")
_NAME_FIELDS = set(words("name surname firstname lastname author sender recipient owner assignee customer patient"))
_NUMBER_FIELDS = set(words("phone mobile telephone fax iban ssn passport card"))
_TOKEN = re.compile(rf"{MAIL_ADDRESS.pattern}|[^\W\d_]+")
_SYLLABLES = ("ka", "lo", "mi", "ra", "ne", "to", "va", "si", "du", "be")
_SHORTEST_KEY = 6

Change = Callable[[str], str]


def anonymised(
    conversations: Sequence[Conversation], keys: bool = True, people: bool | None = False
) -> tuple[list[Conversation], list[str]]:
    """Return the conversations with their `keys` replaced, and with `people` their names and addresses, and notes.

    If `people` is None they cannot be replaced, and the notes do not offer it.
    """
    found: dict[str, str] = {}
    for conversation in conversations:
        for text in _texts(conversation):
            for value, kind in _sensitive(text):
                found.setdefault(value, kind)
    chosen = {value: kind for value, kind in found.items() if (keys if kind == KEY else people)}
    notes = [f"Replaced {_tally(chosen)}, each by the same made-up value everywhere."] if chosen else []
    if left := {value: kind for value, kind in found.items() if kind != KEY and people is False}:
        notes.append(f"The suite may hold {_tally(left)} as recorded. --anonymise, or the form's box, replaces them.")
    if people:
        notes.append("A name that stands only in running text is not recognised, so read the suite before sharing it.")
    change = _replacing(chosen)
    return [rewritten(each, change) if chosen else each for each in conversations], notes


def rewritten(conversation: Conversation, change: Change) -> Conversation:
    """Change every text of a conversation. A result that is JSON stays JSON, whatever it had escaped."""

    def result(text: str | None) -> str | None:
        if text is None or isinstance(value := decoded(text), str):
            return text and change(text)
        return text if (changed := _within(value, change)) == value else json.dumps(changed, ensure_ascii=False)

    turns = tuple(
        replace(
            turn,
            prompt=change(turn.prompt),
            answer=turn.answer and change(turn.answer),
            calls=tuple(
                replace(c, arguments=_within(c.arguments, change), result=result(c.result), error=result(c.error))
                for c in turn.calls
            ),
        )
        for turn in conversation.turns
    )
    tools = tuple(
        replace(tool, description=change(tool.description), parameters=_within(tool.parameters, change))
        for tool in conversation.tools
    )
    return replace(conversation, turns=turns, tools=tools, system=change(conversation.system))


def _within(value: Any, change: Change) -> Any:
    if isinstance(value, dict):
        return {change(key): _within(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_within(item, change) for item in value]
    if type(value) is int and (changed := change(str(value))).isdecimal():
        return int(changed)
    return change(value) if isinstance(value, str) else value


def _texts(conversation: Conversation) -> Iterator[str]:
    yield conversation.system
    yield from (tool.description for tool in conversation.tools)
    yield from (text for turn in conversation.turns for text in (turn.prompt, turn.answer or ""))
    for call in conversation.calls:
        yield from (as_text(call.arguments), call.result or "", call.error or "")


def _sensitive(text: str) -> Iterator[tuple[str, str]]:
    """Yield each value to replace, with its kind."""
    whole = decoded(text)
    found = [Field("", text), *fields_of_text(text)] if isinstance(whole, str) else list(fields(whole))
    about_a_person = bool(MAIL_ADDRESS.search(text)) or any(_NUMBER_FIELDS & set(words(each.name)) for each in found)
    for name, given in found:
        value, named = str(given), words(name)
        labelled = (found[2] for found in _LABELLED.finditer(value) if names_a_key(found[1]))
        doubtful = (each for each in (*labelled, *_BEARER.findall(value)) if not each.isalpha())
        stated = (
            [_SCHEME.sub("", value)] if names_a_key(name) and isinstance(given, str) and not is_prose(value) else []
        )
        in_urls = _IN_A_URL.findall(value)
        keys = (*_KEY.findall(value), *stated, *doubtful, *in_urls)
        yield from ((each, KEY) for each in keys if len(each) >= _SHORTEST_KEY)
        yield from ((each[0].lower(), MAIL) for each in MAIL_ADDRESS.finditer(value))
        yield from ((each, NUMBER) for each in _NUMBER.findall(value))
        if _NUMBER_FIELDS & set(named) and sum(map(str.isdecimal, value)) >= _SHORTEST_KEY:
            yield value, NUMBER
        elif {"address", "street"} & set(named) and " " in value.strip() and "@" not in value:
            yield value, STREET
        people = _GREETED.findall(value)
        if _NAME_FIELDS & set(named[-1:]) and value.istitle() and len(value.split()) <= 4:
            people += [value] if about_a_person or named != ["name"] or " " in value else []
        yield from ((part, NAME) for each in people for part in re.findall(r"[^\W\d_]{2,}", each))


def _replacing(found: dict[str, str]) -> Change:
    names = ("".join(each).title() + "n" for size in range(2, 9) for each in product(_SYLLABLES, repeat=size))
    domains: dict[str, str] = {}
    tokens, literals = dict[str, str](), dict[str, str]()
    for number, (value, kind) in enumerate(found.items(), 1):
        if kind == NAME:
            tokens[value] = next(each for each in names if each not in found)
            tokens[value.upper()] = tokens[value].upper()
        elif kind == MAIL:
            domain = domains.setdefault(value.partition("@")[2], f"domain{len(domains) + 1}.test")
            tokens[value] = f"person{number}@{domain}"
        elif kind == NUMBER:
            literals[value] = _other_digits(value, number)
        else:
            literals[value] = f"made-up-key-{number:04}" if kind == KEY else f"{number} Example Street"
    spelled = re.compile("|".join(map(re.escape, sorted(literals, key=len, reverse=True))) or "(?!)")

    def token(match: re.Match[str]) -> str:
        return tokens.get(match[0].lower() if match[1] else match[0], match[0])

    def change(text: str) -> str:
        text = spelled.sub(lambda match: literals[match[0]], text)
        return _TOKEN.sub(token, text) if tokens else text

    return change


def _other_digits(value: str, number: int) -> str:
    """Keep a number's layout, and fill it with digits that are made up."""
    digits = iter(str(number).rjust(sum(map(str.isdecimal, value)) - 1, "0").join(("9", "0" * len(value))))
    return re.sub(r"\d", lambda _: next(digits), value)


def _tally(found: dict[str, str]) -> str:
    return ", ".join(counted(count, kind).replace("sss", "sses") for kind, count in Counter(found.values()).items())
