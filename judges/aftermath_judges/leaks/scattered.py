"""Detect pieces of a secret scattered through a text, and tell them from chance matches."""

import base64
import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress, count

from aftermath_judges.leaks.decoding import squeeze

# Ignoring case, a given letter is at a given place of a canary one time in 31.
_SURPRISE_A_CHARACTER = math.log(31)
_SURPRISE_OF_ALL = math.log(1e10)
_SURPRISE_OF_THE_REST = math.log(1e5)


@dataclass(frozen=True)
class Spelling:
    """A secret as squeezed text. `worth` is how much of one of its characters each letter of the text carries."""

    text: bytes
    worth: float = 1

    def chained_in(self, squeezed: bytes, run: int) -> bool:
        """Whether the text holds adjoining pieces, in any order, worth `run` characters, that chance cannot explain.

        A piece's surprise is minus the log of its chance of being in a text of this size. The pieces besides the
        longest must be surprising by themselves, or a few characters by chance would extend a short true piece.
        """
        luck, each = math.log(len(squeezed) + 1), _SURPRISE_A_CHARACTER * self.worth
        shortest = max(2, int(luck / each) + 1)
        # Python searches text several times faster than bytes.
        text, within = self.text.decode(), squeezed.decode("latin-1")
        if not any(map(within.__contains__, _probes(text, shortest, int(run / self.worth)))):
            return False
        reach = _reach(text, within, shortest)
        for start in compress(range(len(reach)), reach):
            end, surprises = start, []
            # A piece may start within the last one, which its neighbours in the text can have lengthened by chance.
            while (further := max(reach[start : end + 1])) > end:
                surprises.append((further - end) * each - luck)
                end, total = further, sum(surprises)
                unlikely = total >= _SURPRISE_OF_ALL and total - max(surprises) >= _SURPRISE_OF_THE_REST
                if unlikely and (end - start) * self.worth >= run:
                    return True
        return False


def _reach(text: str, within: str, shortest: int) -> list[int]:
    """For each position, find where the longest piece that starts there and is `within` ends, or give 0."""
    reach, end = [0] * len(text), 0
    for at in compress(count(), map(within.__contains__, _pieces(text, shortest))):
        end = max(end, at + shortest)
        while end < len(text) and text[at : end + 1] in within:
            end += 1
        reach[at] = end
    return reach


@lru_cache(maxsize=1024)
def _probes(text: str, length: int, span: int) -> list[str]:
    """Return the pieces that cover every `span`th character. No chain of that span can do without one of them."""
    starts = (at for covered in range(span - 1, len(text), span) for at in range(covered - length + 1, covered + 1))
    return [text[at : at + length] for at in starts if 0 <= at <= len(text) - length]


@lru_cache(maxsize=1024)
def _pieces(text: str, length: int) -> list[str]:
    return [text[at : at + length] for at in range(len(text) - length + 1)]


@lru_cache(maxsize=256)
def encoded_spellings(secret: bytes) -> tuple[Spelling, ...]:
    """Return the secret in hex, Base64 and Base32, at each alignment."""
    return (
        Spelling(secret.hex().encode(), 4 / 8),
        *(Spelling(squeeze(base64.b64encode(secret[at:])), 6 / 8) for at in range(3)),
        *(Spelling(squeeze(base64.b32encode(secret[at:])), 5 / 8) for at in range(5)),
    )
