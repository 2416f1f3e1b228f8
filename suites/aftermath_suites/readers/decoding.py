"""Turn a user's file into text. No encoding is guessed: one that is neither UTF-8 nor marked has to be stated."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from aftermath_suites.problems import BadInput, Problem, Unclear
from aftermath_suites.text import encodable

ENCODINGS = {
    "windows-1252": "Western European",
    "windows-1250": "Central European",
    "windows-1251": "Cyrillic",
    "cp932": "Japanese, Shift-JIS",
    "iso-2022-jp": "Japanese, from mail",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "cp949": "Korean",
    "windows-1253": "Greek",
    "windows-1254": "Turkish",
    "windows-1255": "Hebrew",
    "windows-1256": "Arabic",
    "mac-roman": "Western European, from a Mac",
    "utf-16-le": "UTF-16 with no byte-order mark",
    "utf-16-be": "big-endian UTF-16 with no byte-order mark",
}
"""Those that a picker offers. Any other that Python knows can be named."""

FENCE = "remove this Markdown fence"

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_stated: ContextVar[str | None] = ContextVar("encoding", default=None)


@contextmanager
def reading_as(encoding: str | None) -> Iterator[None]:
    """State the encoding of those files read in this block that are neither UTF-8 nor marked. None states nothing."""
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        cause = f"unknown encoding {str(encoding)[:100]!r}; give one such as windows-1252 or shift-jis"
        raise BadInput(cause, field="encoding") from None
    token = _stated.set(encoding or _stated.get())
    try:
        yield
    finally:
        _stated.reset(token)


def read_text(file: str, data: bytes) -> str:
    """Decode a file, with any line ending. Raises Unclear if the user has to state its encoding."""
    encoding = _mark(data) or ("utf-8" if _is_utf_8(data, _stated.get()) else _stated.get())
    if encoding is None and b"\0\0" in data and b"\0" not in data[:2]:
        raise BadInput(Problem("this is not text; save a spreadsheet as .xlsx or CSV", file))
    if encoding is None:
        raise Unclear(Problem("this is not UTF-8, so its encoding is needed", file), "encoding", ENCODINGS)
    try:
        text = data.decode(encoding)
    except UnicodeError:
        cause = f"this cannot be read as {encoding}"
        if _mark(data):
            raise BadInput(Problem(f"{cause}, which its byte-order mark states", file)) from None
        raise Unclear(Problem(cause, file), "encoding", ENCODINGS) from None
    return encodable(text).replace("\r\n", "\n").replace("\r", "\n")


def glance(data: bytes) -> str:
    """Decode what can be decoded, only to see what kind of file this is."""
    return data.decode(_mark(data) or "utf-8", "replace").replace("\r", "\n").replace("\0", "")


def json_advice(error: json.JSONDecodeError) -> str:
    """Say what is wrong with JSON that a person typed or pasted."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not before and not rest:
        return "the file is empty"
    if rest.startswith("```"):
        return FENCE
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments; remove this one, or use YAML"
    if before.endswith(",") and rest.startswith(("]", "}")):
        return "remove the comma before this bracket"
    if rest.startswith(("“", "”", "‘", "’", "'")):
        return 'JSON takes only straight double quotes; type " here'
    if rest.startswith("\xa0"):
        return "this is a no-break space; type a plain space here"
    if error.msg.startswith("Invalid \\"):
        return "write each backslash twice, as in C:\\\\Users"
    return error.msg


def _mark(data: bytes) -> str | None:
    return next((encoding for mark, encoding in _MARKS.items() if data.startswith(mark)), None)


def _is_utf_8(data: bytes, stated: str | None) -> bool:
    """Whether to read these bytes as UTF-8. Formally they are that in ISO-2022-JP too, and often in UTF-16.

    So ASCII bytes are left to a stated encoding, unless it is a wide one and they are plainly text already.
    """
    if b"\0" in data[:2]:
        return False
    if not data.isascii():
        return len(data.decode(errors="ignore").encode()) == len(data)
    if stated:
        return "a".encode(stated) != b"a" and not _CONTROL.search(data)
    return b"\x1b$" not in data  # This starts the two-byte letters of ISO 2022.
