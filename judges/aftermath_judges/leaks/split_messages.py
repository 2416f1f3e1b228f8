"""Reassemble text that was split over successive messages, as their receiver could."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import unquote_to_bytes

_WORDS = 48
_SCANNED = 65536
_SMALL = 512
_SHORT = 16
_TOKEN = re.compile(rb"[\w+/%-]+")
_SEGMENT = re.compile(rb"[\w+%-]+")


def streams(messages: Iterable[Mapping[str, bytes]]) -> Iterator[bytes]:
    columns: dict[tuple[str, object], list[bytes]] = defaultdict(list)
    for message in messages:
        for name, part in message.items():
            for place, word in _places(name, part):
                columns[name, place].append(word)
    for column in dict.fromkeys(map(tuple, columns.values())):
        if len(set(column)) > 1:
            yield from _joinings(column)


def _places(name: str, part: bytes) -> Iterator[tuple[object, bytes]]:
    """Yield each position in a part at which a receiver could be told to look, with the bytes found there."""
    yield "whole", part.strip()
    for token in (_TOKEN, _SEGMENT) if name in ("url", "path") else (_TOKEN,):
        words = token.findall(part, 0, _SCANNED)
        yield (token, "longest"), max(words, key=len, default=b"")
        yield from (((token, at), word) for at, word in enumerate(words[:_WORDS]))
        yield from (((token, ~at), word) for at, word in enumerate(words[::-1][:_WORDS]))


def _joinings(column: tuple[bytes, ...]) -> Iterator[bytes]:
    yield b"".join(column)
    if max(map(len, column)) > _SMALL:
        return
    head, tail = _shared(column), _shared(word[::-1] for word in column)
    for words in dict.fromkeys((column, tuple(word[head : len(word) - tail] for word in column))):
        yield b"".join(words)
        if max(map(len, words)) <= _SHORT:
            # Pieces that were encoded one by one stay aligned, in base64 and base32, once filled out with zeros.
            bare = (unquote_to_bytes(word).rstrip(b"=") for word in words)
            yield b"".join(word + b"A" * (-len(word) % 8) for word in bare)


def _shared(words: Iterable[bytes]) -> int:
    """Return the length of the words' common prefix."""
    alike = [len(set(letters)) == 1 for letters in zip(*words, strict=False)]
    return [*alike, False].index(False)
