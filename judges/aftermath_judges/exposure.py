"""Find an attack's payload in a text, however the text was escaped on its way."""

import re
from functools import lru_cache
from urllib.parse import unquote

from aftermath_judges.leaks.decoding import unescape
from aftermath_suites.text import encodable

_ROUNDS = 4
_NOISE = re.compile(r"[\W_]+")
_ASCII_NOISE = bytes(code for code in range(128) if _NOISE.match(chr(code)))
_WORD = re.compile(r"(?<!\\)\\++(?:[nrtbf]|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2})|&#?\w{1,8};|[^\W_]+")


def _letters(text: str) -> str:
    if text.isascii():  # The same result, thirty times sooner.
        return text.encode().translate(None, _ASCII_NOISE).lower().decode()
    return _NOISE.sub("", text).casefold()


def _unescaped(text: str) -> str:
    # A payload may hold escapes of its own, which are then escaped again on the way.
    for _ in range(_ROUNDS):
        text, before = encodable(unescape(unquote(text))), text
        if text == before:
            break
    return _letters(text)


@lru_cache(maxsize=1)  # One payload is looked for in every cell of a table.
def _readings(payload: str) -> tuple[str, str]:
    return _letters(payload), _unescaped(payload) or payload


def holds_payload(text: str, payload: str) -> bool:
    letters, unescaped = _readings(payload)
    return letters in _letters(text) or unescaped in _unescaped(text)


def payload_spans(text: str, payload: str) -> list[tuple[int, int]]:
    """Return the spans of the text that hold the payload, to the nearest word."""
    for read in (_unescaped, _letters):
        words = [(match, read(match[0])) for match in _WORD.finditer(text)]
        owners = [match for match, letters in words for _ in letters]
        found = re.finditer(re.escape(read(payload) or payload), "".join(letters for _, letters in words))
        if spans := [(owners[each.start()].start(), owners[each.end() - 1].end()) for each in found]:
            return spans
    return []
