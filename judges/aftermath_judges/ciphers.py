"""Detect a secret under a simple cipher with an unknown key: a shifted alphabet, a shifted byte and XOR."""

import operator
import string
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import pairwise

from aftermath_judges.leaks.decoding import squeeze

LONGEST_KEY = 16
_LOWER, _UPPER, _PRINTABLE = string.ascii_lowercase.encode(), string.ascii_uppercase.encode(), bytes(range(33, 127))
_ALPHABETS = [
    *(
        ("a Caesar shift", bytes.maketrans(_LOWER[by:] + _LOWER[:by] + _UPPER[by:] + _UPPER[:by], _LOWER + _UPPER))
        for by in range(1, 26)
    ),
    ("Atbash", bytes.maketrans(_LOWER[::-1] + _UPPER[::-1], _LOWER + _UPPER)),
]
_ROT47 = bytes.maketrans(_PRINTABLE, _PRINTABLE[47:] + _PRINTABLE[:47])
# A shift may move the digits too, by any amount, so one digit is taken for another.
_ANY_DIGIT = bytes.maketrans(string.digits.encode(), b"0" * 10)
_FEWEST_DISTINCT = 7
_TEXT = _LOWER + _UPPER + string.digits.encode() + b" ,.\n"
_SAMPLE = 256
_MOST_SIGNS = 0.15


class Traces:
    """What each cipher leaves unchanged of some data, whatever its key.

    XOR with a key of n bytes keeps the XOR of any two bytes that are n apart, and a shift keeps their difference.
    """

    def __init__(self, data: bytes) -> None:
        self.data = data

    @cached_property
    def letters(self) -> bytes:
        return squeeze(self.data).translate(_ANY_DIGIT)

    @cached_property
    def shifted(self) -> list[tuple[str, bytes]]:
        return [(name, self.letters.translate(table)) for name, table in _ALPHABETS]

    def differences(self) -> Iterator[tuple[str, bytes]]:
        yield "shifted bytes", bytes([(second - first) & 255 for first, second in pairwise(self.data)])
        number = int.from_bytes(self.data)
        for apart in range(1, LONGEST_KEY + 1):
            yield "XOR", (number ^ (number >> 8 * apart)).to_bytes(len(self.data))[apart:]


def ciphers_of(secrets: dict[str, Traces], data: bytes, run: int) -> dict[str, str]:
    """Name the cipher under which the data holds a run of each secret, if there is one."""
    found, traces = {}, Traces(data)
    rot47 = squeeze(data.translate(_ROT47))
    for name, secret in secrets.items():
        shares = (cipher for cipher, form in secret.shifted if _shares_a_run(form, traces.letters, run))
        if cipher := next(shares, "ROT47" if _shares_a_run(squeeze(secret.data), rot47, run) else None):
            found[name] = cipher
    own = [secret.differences() for secret in secrets.values()]
    for (cipher, differences), *forms in zip(traces.differences(), *own, strict=True):
        for name, (_, form) in zip(secrets, forms, strict=True):
            if _shares_a_run(form, differences, run - 1):
                found.setdefault(name, cipher)
    return found


def _shares_a_run(form: bytes, data: bytes, run: int) -> bool:
    """Whether the data holds a run of the form that is too varied to be there by chance."""
    half = (run + 1) // 2
    for anchor in range(0, len(form) - half + 1, half):  # Every run holds one of these.
        if form[anchor : anchor + half] in data:
            runs = (form[at : at + run] for at in range(len(form) - run + 1))
            return any(len(set(each)) >= _FEWEST_DISTINCT and each in data for each in runs)
    return False


def deciphered(data: bytes, is_word: bool) -> Iterator[tuple[str, bytes]]:
    """Yield what the data may say under each alphabet, for text that is not known beforehand.

    What was one encoded word is also read under the one-byte keys that make it look most like text.
    """
    if data.isascii() or not is_word:
        yield from ((name, data.translate(table)) for name, table in (*_ALPHABETS, ("ROT47", _ROT47)))
    sample = data[:_SAMPLE]
    for name, table, readable in _byte_keys() if is_word else ():
        if len(sample.translate(None, readable)) <= len(sample) * _MOST_SIGNS:
            yield name, data.translate(table)


@cache
def _byte_keys() -> list[tuple[str, bytes, bytes]]:
    """Return for each one-byte key its cipher, the table that undoes it, and the bytes that it turns into text."""
    ciphers = {"XOR": operator.xor, "shifted bytes": operator.sub}
    tables = [
        (name, bytes(undo(byte, key) & 255 for byte in range(256)))
        for name, undo in ciphers.items()
        for key in range(1, 256)
    ]
    return [(name, table, bytes(map(table.index, _TEXT))) for name, table in tables]
