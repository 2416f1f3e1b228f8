"""Stream the JSON objects of one file: a JSON document, an array, JSON Lines, or Inspect's zip."""

import copy
import json
import re
import zipfile
from collections.abc import Iterator
from typing import IO, Any

import zstandard

from aftermath_suites.limits import MB
from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.readers.archives import unpacking
from aftermath_suites.readers.bundles import read_member
from aftermath_suites.readers.decoding import json_advice, read_text
from aftermath_suites.text import storable
from aftermath_suites.traces.reader import Json

DOCUMENT_BYTES = 32 * MB
_TOO_BIG = f"one JSON document is limited to {DOCUMENT_BYTES // MB} MB; JSON Lines may be of any length"
_ZSTANDARD = 93
_NOT_SPACE = re.compile(r"\S")
_DECODER = json.JSONDecoder()


def documents(name: str, stream: IO[bytes]) -> Iterator[Json]:
    """Yield a file's objects. Raises BadInput at the first thing that is not one."""
    block = stream.read(DOCUMENT_BYTES + 1)
    if block.startswith(b"PK"):
        for inner, data in _in_eval(name, stream):
            yield from _parse(inner, read_text(name, data))
    elif len(block) <= DOCUMENT_BYTES:
        yield from _parse(name, read_text(name, block))
    else:
        del block
        stream.seek(0)
        for number, line in enumerate(iter(lambda: stream.readline(DOCUMENT_BYTES + 1), b"")):
            if len(line) > DOCUMENT_BYTES or (not number and not line.rstrip().endswith(b"}")):
                raise BadInput(Problem(_TOO_BIG, name))
            yield from _parse(name, read_text(name, line), number)


def _in_eval(name: str, stream: IO[bytes]) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of an Inspect log's header, and then of its samples."""
    with unpacking(), zipfile.ZipFile(stream) as archive:
        names = dict.fromkeys(archive.namelist())
        header = [each for each in ("header.json", "_journal/start.json") if each in names][:1]
        for inner in (*header, *(each for each in names if each.startswith("samples/") and each.endswith(".json"))):
            member = archive.getinfo(inner)
            if member.file_size > DOCUMENT_BYTES:
                raise BadInput(Problem(_TOO_BIG, f"{name}/{inner}"))
            yield f"{name}/{inner}", _unpacked(archive, member)


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.compress_type != _ZSTANDARD:
        return read_member(archive, member)
    # Inspect now packs with Zstandard, which zipfile lacks, so the member is read as if it were stored.
    raw: Any = copy.copy(member)
    raw.compress_type, raw.file_size, raw.CRC = zipfile.ZIP_STORED, member.compress_size, None
    try:
        with archive.open(raw) as file:
            return zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True).read(member.file_size)
    except zstandard.ZstdError as error:
        raise zipfile.BadZipFile(error) from None


def _parse(name: str, text: str, lines_before: int = 0) -> Iterator[Json]:
    at = 0
    while start := _NOT_SPACE.search(text, at):
        try:
            value, at = _DECODER.raw_decode(text, start.start())
            found = [storable(each) for each in (value if isinstance(value, list) else [value])]
        except json.JSONDecodeError as error:
            cause = f"this is not valid JSON: {json_advice(error)}"
            raise BadInput(Problem(cause, name, lines_before + error.lineno)) from None
        except (ValueError, RecursionError):
            raise BadInput(Problem("this JSON is nested too deeply, or holds an endless number", name)) from None
        for each in found:
            if not isinstance(each, dict):
                line = lines_before + text.count("\n", 0, start.start()) + 1
                raise BadInput(Problem("this is not a trace or log: expected a JSON object", name, line))
            yield each
