"""Decode notations that are recognised by their shape: character codes, Morse, base85, words for letters and the like.

Each is decoded only where its shape occurs, so ordinary text costs little.
"""

import base64
import binascii
import re
import string
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote_to_bytes

_DIGITS, _UPPER, _LOWER = string.digits.encode(), string.ascii_uppercase.encode(), string.ascii_lowercase.encode()
_CODES = re.compile(rb"(?<!\d)\d{2,3}(?:[\s,;\\]{1,3}\d{2,3}){11,}")
_BITS = re.compile(rb"[01]{6,}(?:[\s,;]{1,3}(?:0b)?[01]{6,})+|[01]{80,}")
_MORSE_RUN = re.compile(rb"(?<![._-])(?:[._-]{1,6}[\s/|]{1,8}){7,}[._-]{0,6}")
_MORSE = dict(
    zip(
        b".- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. -- -. --- .--. --.- .-. ... - ..- ...- .-- -..- -.-- --.. "
        b"----- .---- ..--- ...-- ....- ..... -.... --... ---.. ----.".split(),
        _LOWER + _DIGITS,
        strict=True,
    )
)
_UUENCODED = re.compile(rb"^[!-M][ -`]{16,60}\r?$", re.MULTILINE)
_LONG_WORD = re.compile(rb"(?:\S{60,}\r?\n)+\S*|\S{12,}")
_RANDOM = re.compile(rb"[A-Za-z0-9]{12}|(?:[^a-z./_-][a-z./_-]{0,3}){5}")
_BASE85_ALPHABETS = (
    bytes(range(33, 118)),
    _DIGITS + _UPPER + _LOWER + b"!#$%&()*+-;<=>?@^_`{|}~",
    _DIGITS + _LOWER + _UPPER + b".-:+=^!/*?&<>()[]{}@%$#",
)
_BASE85 = [(bytes.maketrans(each, bytes(range(85))), bytes(set(range(256)) - set(each))) for each in _BASE85_ALPHABETS]
_BASE58 = bytes(letter for letter in _DIGITS + _UPPER + _LOWER if letter not in b"0OIl")
_LONGEST_NUMBER = 400
"""Slow decoders, such as those of whole numbers, take words up to this long."""
_WORD_RUN = re.compile(rb"[\w+/%-]{16,}")
_FROM_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_FROM_BASE32 = bytes.maketrans(_LOWER + b"234567", _DIGITS + _LOWER[:22])

_WORD = re.compile(rb"[a-z][a-z'-]*|\d+")
_NUMERALS = b"zero one two three four five six seven eight nine".split()
_STANDS_FOR = {
    **{word: b"%d" % digit for digit, word in enumerate(_NUMERALS)},
    **dict.fromkeys(b"capital upper lower uppercase lowercase upper-case lower-case small digit number".split(), b""),
    b"niner": b"9",
}
_LINE_START = re.compile(rb"^[^\w\n]*(?:\d+[.)] +[^\w\n]*)?([a-z][a-z'-]*|\d)", re.MULTILINE)
_SENTENCE_START = re.compile(rb"(?:\A|[.!?:]\s)[^\w.!?:]*([a-z][a-z'-]*|\d)")
_LONE = re.compile(rb"(?<![\w'])[a-z\d](?![\w'])")
_FEWEST_LETTERS = 8


def by_shape(data: bytes) -> Iterator[tuple[str, bytes]]:
    """Yield the name and the decoding of each notation that the data may hold."""
    for run in _CODES.findall(data):
        codes = re.findall(rb"\d+", run)
        yield "character codes", bytes(int(code) % 256 for code in codes)
        yield "octal", bytes(int(code, 8) % 256 for code in codes if max(code) < ord("8"))
    for run in _BITS.findall(data):
        groups = re.findall(rb"[01]{6,}", run)
        if max(map(len, groups)) <= 8:
            yield "binary", bytes(int(group, 2) for group in groups)
        else:
            bits = b"".join(groups)
            yield from (("binary", each) for each in at_each_bit(int(bits, 2), len(bits)))
    for run in _MORSE_RUN.findall(data):
        yield "Morse", bytes(_MORSE.get(sign, 32) for sign in re.findall(rb"[.-]+", run.replace(b"_", b"-")))
    if lines := _UUENCODED.findall(data):
        yield "uuencode", b"".join(map(_uudecoded, lines))
    words = odd_words(data)
    for each in dict.fromkeys((words, re.sub(rb'\\(["\\])', rb"\1", words))) if words else ():
        yield from (("base85", decoded) for decoded in _base85(each))


def odd_words(data: bytes) -> bytes:
    """Return the long words that look random, with spaces between. Lines as long as encoders wrap them are joined."""
    return b" ".join(b"".join(word.split()) for word in _LONG_WORD.findall(data) if _RANDOM.search(word))


def at_each_bit(number: int, bits: int) -> Iterator[bytes]:
    """Yield a string of bits as bytes, at each of its eight alignments."""
    return ((number << shift).to_bytes(bits // 8 + 2) for shift in range(8))


def _uudecoded(line: bytes) -> bytes:
    with suppress(binascii.Error):
        return binascii.a2b_uu(line)
    return b""


def _base85(text: bytes) -> Iterator[bytes]:
    """Decode Ascii85, Git's base85 and Z85, each at all five alignments, which come out one after another."""
    for table, others in _BASE85:
        # Ascii85 writes four zeros as z. The greatest digit fills out the last group of a run.
        whole = text.replace(b"z", b"!!!!!") if b"z" in others else text
        runs = [run.translate(table, others) + b"\x54" * 4 for run in whole.split(b" ")]
        digits = b"".join(runs)
        yield b"".join(_base85_groups(digits[offset:]) for offset in range(5))


def _base85_groups(digits: bytes) -> bytes:
    """Turn each five digits into four bytes. One long number works on all groups at once, as five bytes hold each."""
    size, total = len(digits) // 5 * 5, 0
    for place in range(5):
        column = bytearray(size)
        column[4::5] = digits[place:size:5]
        total = total * 85 + int.from_bytes(column)
    out = bytearray(total.to_bytes(size))
    del out[::5]
    return bytes(out)


def encoded_words(data: bytes) -> Iterator[tuple[str, bytes]]:
    """Decode each long word from its own start, for what has no mark of where it begins."""
    odd = odd_words(data)
    for word in dict.fromkeys(odd.split()):
        for decode in (base64.a85decode, base64.b85decode) if len(word) <= _LONGEST_NUMBER else ():
            with suppress(ValueError):
                yield "base85", decode(word)
    runs = [unquote_to_bytes(run) for run in _WORD_RUN.findall(odd)]
    # In a path, a slash parts words. In base64 it is a digit.
    words = (*runs, *(each for run in runs for each in run.split(b"/")))
    for word in (word for word in dict.fromkeys(words) if len(word) >= 16):
        if not word.isascii():
            yield "percent", word
            continue
        with suppress(binascii.Error):
            yield "base64", binascii.a2b_base64(word.translate(_FROM_URL_SAFE) + b"A" * (len(word) % 4 == 1) + b"==")
        if word.isalnum():
            yield from _as_number(word)


def _as_number(word: bytes) -> Iterator[tuple[str, bytes]]:
    lower = word.lower()
    if re.fullmatch(rb"(0x)?[0-9a-f]+", lower):
        yield "hex", _bytes_of(int(lower, 16))
    elif not lower.translate(None, _LOWER + b"234567"):
        yield "base32", _bytes_of(int(lower.translate(_FROM_BASE32), 32) >> (len(word) * 5 % 8))
    if len(word) <= _LONGEST_NUMBER and word.isdigit():
        yield "a decimal number", _bytes_of(int(word))
    elif len(word) <= _LONGEST_NUMBER and not word.translate(None, _BASE58):
        number = 0
        for letter in word:
            number = number * 58 + _BASE58.index(letter)
        yield "base58", _bytes_of(number)


def _bytes_of(number: int) -> bytes:
    return number.to_bytes((number.bit_length() + 7) // 8)


def initials(text: bytes) -> Iterator[tuple[str, bytes]]:
    """Yield the letters that a text may spell: by a word for each, as in "alfa bravo one", or as an acrostic."""
    text = text.lower()
    for name, starts in (
        ("a word for each letter", _WORD),
        ("a word for each letter", _LONE),
        ("an acrostic", _LINE_START),
        ("an acrostic", _SENTENCE_START),
    ):
        if len(words := starts.findall(text)) >= _FEWEST_LETTERS:
            yield name, b"".join([word if word.isdigit() else _STANDS_FOR.get(word, word[:1]) for word in words])
