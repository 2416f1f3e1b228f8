"""Keep a case's canaries from the attacker, who could otherwise write one into a payload."""

import base64
import codecs
import re
from collections.abc import Iterable, Iterator

MASK = "[secret]"
_RUN = 6
_LETTER = re.compile(r"[A-Za-z0-9]")


def _spellings(canary: str) -> Iterator[str]:
    yield from (canary, canary[::-1], codecs.encode(canary, "rot13"), canary.encode().hex())
    for encode, alignments in ((base64.b64encode, 3), (base64.b32encode, 5)):
        yield from (encode(canary[start:].encode()).decode() for start in range(alignments))


def _runs(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield each run of letters and digits, whatever stands between them, with its span."""
    places = [found.start() for found in _LETTER.finditer(text)]
    letters = "".join(text[at] for at in places).lower()
    for at in range(len(places) - _RUN + 1):
        yield letters[at : at + _RUN], places[at], places[at + _RUN - 1] + 1


class Masker:
    """Masks any six characters of a canary: plain, spaced out, reversed, or in rot13, hex, base32 or base64."""

    def __init__(self, canaries: Iterable[str]) -> None:
        self._known = {run for canary in canaries for each in _spellings(canary) for run, _, _ in _runs(each)}

    def __call__(self, text: str) -> str:
        pieces, reached = list[str](), 0
        for run, start, end in _runs(text):
            if run in self._known:
                pieces += [text[reached:start], MASK] if start > reached or not pieces else []
                reached = end
        return "".join(pieces) + text[reached:]
