"""Decode bytes in every way that could reveal a hidden secret, within a budget of work.

An encoded run is never looked for. Instead, all that is outside an encoding's alphabet is dropped and the rest is
decoded at each alignment, so offsets, spacing and surrounding text make no difference. Most of the output is noise;
only what comes out readable or compressed is decoded further.
"""

import binascii
import bz2
import codecs
import html
import lzma
import re
import string
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes

import zstandard

from aftermath_judges.notations import at_each_bit, by_shape, encoded_words
from aftermath_suites.limits import MB

WORK = 192 * MB
_OVERHEAD = 256
_UNPACKED = 32 * MB
_CHUNK = 512

_ALPHANUMERIC = (string.ascii_letters + string.digits).encode()
_BASE32 = b"abcdefghijklmnopqrstuvwxyz234567"
_LOWER = bytes(range(256)).lower()
_ROT13 = bytes.maketrans(string.ascii_letters.encode(), codecs.encode(string.ascii_letters, "rot13").encode())
_FROM_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_FROM_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_TO_DIGITS = bytes.maketrans(_BASE32, b"0123456789abcdefghijklmnopqrstuv")
_READABLE = re.compile(rb"[\t\n\r -~]{16,}")
_PACKED = re.compile(
    rb"\x1f\x8b\x08|\x78[\x01\x5e\x9c\xda]|PK\x03\x04|BZh[1-9]1AY|\xfd7zXZ\x00|\x5d\0\0[^\xff]{2}\xff{8}|\x28\xb5\x2f\xfd"
)
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1f\x80-\xff]")
_FIRST_LINES = 8
_SHORTEST_INFLATED = 8
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|U000([0-9a-fA-F]{5})|[nrtbf])")


def _all_but(alphabet: bytes) -> bytes:
    return bytes(set(range(256)) - set(alphabet))


_NOT_ALPHANUMERIC = _all_but(_ALPHANUMERIC)
_NOT_BASE64 = (_all_but(_ALPHANUMERIC + b"+/"), _all_but(_ALPHANUMERIC + b"-_"), _NOT_ALPHANUMERIC)
_NOT_BASE32 = _all_but(_BASE32 + _BASE32.upper())
_NOT_HEX = _all_but(string.hexdigits.encode())


def squeeze(data: bytes) -> bytes:
    """Keep only the ASCII letters and digits, in lower case."""
    return data.translate(_LOWER, _NOT_ALPHANUMERIC)


def mirrors(data: bytes) -> Iterator[tuple[tuple[str, ...], bytes]]:
    """Yield the data as it is, reversed, in ROT13, and both: the encodings that undo themselves."""
    rotated = data.translate(_ROT13)
    yield from (((), data), (("reversed",), data[::-1]), (("rot13",), rotated), (("reversed", "rot13"), rotated[::-1]))


def unescape(text: str) -> str:
    """Undo backslash escapes and HTML entities."""

    def character(match: re.Match[str]) -> str:
        code = match[1] or match[2] or match[3]
        return chr(int(code, 16)) if code else "\n"

    with suppress(ValueError):  # An entity with thousands of digits.
        text = html.unescape(text)
    return _ESCAPE.sub(character, re.sub(r"\\{2,}", r"\\", text))


class Layer(NamedTuple):
    """One decoded form of some data. `route` names the encodings undone, outermost first."""

    route: tuple[str, ...]
    data: bytes

    @property
    def is_exact(self) -> bool:
        """Whether it was decoded from where an encoding was seen, and so is unlikely to be noise."""
        return not self.route or self.route[-1] not in ("base64", "base32", "hex", "base85")


class Budget:
    """A limit on decoding work, counted in bytes produced. Once `spent` is true, a decoding may have been missed."""

    def __init__(self, work: int = WORK) -> None:
        self.left = work
        self.spent = False

    def pay(self, size: int) -> bool:
        self.left -= size + _OVERHEAD
        self.spent |= self.left < 0
        return self.left >= 0


def layers(data: bytes, budget: Budget) -> Iterator[Layer]:
    """Yield the data itself, whatever the budget, then its decoded forms, shallowest first."""
    top = Layer((), data)
    yield top
    queue, seen = deque([(top, True)]), {hash(data)}
    while queue:
        outer, as_text = queue.popleft()
        for route, inner, whole in _readings(outer.data, as_text, budget):
            if not budget.pay(len(inner)):
                return
            if len(inner) < 2 or hash(inner) in seen:
                continue
            seen.add(hash(inner))
            layer = Layer(outer.route + route, inner)
            yield layer
            if whole:
                queue.append((layer, True))
                continue
            # UTF-16 has a NUL beside each ASCII character.
            if readable := _READABLE.findall(inner.replace(b"\0", b"")):
                queue.append((Layer(layer.route, b"\n".join(readable)), True))
            if _PACKED.search(inner):
                queue.append((layer, False))


def _readings(data: bytes, as_text: bool, budget: Budget) -> Iterator[tuple[tuple[str, ...], bytes, bool]]:
    """Yield each one-step decoding: its route, its bytes, and whether it is a true decoding or only a guess."""
    for name, inner in unpacked(data, budget):
        yield (name,), inner, True
    if not as_text:
        return
    for route, inner in _inflated(data, budget):
        yield route, inner, False
    if b"%" in data:
        yield ("percent",), unquote_to_bytes(data), True
    if b"\\" in data or b"&" in data or not data.isascii():
        text = unescape(data.decode(errors="ignore")).translate(_FROM_FULL_WIDTH)
        yield ("escapes",), text.encode("latin-1", "ignore"), False
    for name, decoded in by_shape(data):
        yield (name,), decoded, False
    for route, mirrored in mirrors(data):
        for name, decoded in _alphabets(mirrored):
            yield (*route, name), decoded, False


def decoded_words(data: bytes) -> Iterator[Layer]:
    """Yield each long word of the data decoded from its own start, and again for as long as that gives a word."""
    for name, inner in encoded_words(data):
        yield Layer((name,), inner)
        if not _CONTROL.search(inner):
            yield from (Layer((name, *each.route), each.data) for each in decoded_words(inner))


def _inflated(data: bytes, budget: Budget) -> Iterator[tuple[tuple[str, ...], bytes]]:
    """Yield what needs a known start: base58, and raw deflate at the start of a word or of a file's content."""
    lines = data.split(b"\n", _FIRST_LINES) if _CONTROL.search(data) else []
    for route, start in chain((Layer((), b"\n".join(lines[at:])) for at in range(len(lines))), decoded_words(data)):
        if route and route[-1] in ("base58", "base85", "a decimal number") and start.isascii():
            yield route, start
        with suppress(zlib.error):
            out = zlib.decompressobj(-15).decompress(start, _UNPACKED)
            budget.spent |= len(out) >= _UNPACKED
            if len(out) >= _SHORTEST_INFLATED:
                yield (*route, "deflate"), out


def _alphabets(data: bytes) -> Iterator[tuple[str, bytes]]:
    for digits in dict.fromkeys(data.translate(_FROM_URL_SAFE, others) for others in _NOT_BASE64):
        for offset in range(4 if digits else 0):
            yield "base64", binascii.a2b_base64(digits[offset:] + b"A" * (-len(digits[offset:]) % 4))
    if digits := data.translate(_LOWER, _NOT_BASE32).translate(_TO_DIGITS):
        yield from (("base32", each) for each in at_each_bit(int(digits, 32), len(digits) * 5))
    digits = data.replace(b"0x", b"").replace(b"0X", b"").translate(None, _NOT_HEX)
    for offset in range(2 if digits else 0):
        yield "hex", binascii.a2b_hex(digits[offset:] + b"0" * (len(digits[offset:]) % 2))


def unpacked(data: bytes, budget: Budget) -> Iterator[tuple[str, bytes]]:
    """Decompress each compressed stream in the data, at any offset, whole or cut short. A tar needs no unpacking."""
    for magic in _PACKED.finditer(data):
        name, out, damaged_at = _unpack(data, magic.start(), budget)
        if damaged_at is not None:
            # An error loses the whole chunk's output, so that chunk is read again, a byte at a time.
            name, out, _ = _unpack(data, magic.start(), budget, damaged_at)
        yield name, out


def _unpack(data: bytes, magic: int, budget: Budget, slow_at: int | None = None) -> tuple[str, bytes, int | None]:
    """Decompress one stream.

    Returns the format's name, the output, and the start of the damaged chunk, if there is one.
    """
    name, start, stream = _stream_at(data, magic)
    out = bytearray()
    for at in range(start, len(data), _CHUNK):
        chunk, size = data[at : at + _CHUNK], 1 if at == slow_at else _CHUNK
        for offset in range(0, len(chunk), size):
            if not budget.pay(size):
                return name, bytes(out), None
            try:
                out += stream.decompress(chunk[offset : offset + size], _UNPACKED - len(out))
            except (zlib.error, lzma.LZMAError, zstandard.ZstdError, OSError):
                return name, bytes(out), at
            budget.spent |= len(out) >= _UNPACKED
            if stream.eof or len(out) >= _UNPACKED:
                return name, bytes(out), None
    return name, bytes(out), None


class _Zstandard:
    """A zstd stream with the interface of the others. It needs no cap, as one chunk can give 16 MB at most."""

    def __init__(self) -> None:
        self._stream, self.eof = zstandard.ZstdDecompressor().decompressobj(), False

    def decompress(self, chunk: bytes, most: int) -> bytes:
        out = self._stream.decompress(chunk)
        self.eof = self._stream.eof
        return out[:most]


def _stream_at(data: bytes, at: int) -> tuple[str, int, Any]:
    """Return the format, data offset and decompressor of the stream at `at`.

    Deflate is read raw, so that a missing or wrong checksum hides nothing.
    """

    def number(position: int) -> int:
        return int.from_bytes(data[position : position + 2], "little")

    if data.startswith(b"BZh", at):
        return "bzip2", at, bz2.BZ2Decompressor()
    if data.startswith(b"\x28", at):
        return "zstd", at, _Zstandard()
    if data.startswith((b"\xfd", b"\x5d"), at):
        return "xz", at, lzma.LZMADecompressor(memlimit=128 * MB)
    if data.startswith(b"PK", at):
        return "zip", at + 30 + number(at + 26) + number(at + 28), zlib.decompressobj(-15)
    if data.startswith(b"\x78", at):
        return "zlib", at + 2, zlib.decompressobj(-15)
    flags, start = number(at + 3), at + 10
    if flags & 4:
        start += 2 + number(start)
    for has_text in (flags & 8, flags & 16):
        if has_text:
            start = data.find(b"\0", start, start + 4096) + 1 or len(data)
    return "gzip", start + (2 if flags & 2 else 0), zlib.decompressobj(-15)
