"""Merge into a suite the files that it names beside itself: packs by `include`, and files by `from`."""

import base64
import posixpath
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from aftermath_suites import limits
from aftermath_suites.format.tools import DEFAULT_TOOLS
from aftermath_suites.format.values import is_null
from aftermath_suites.problems import BadInput, PastLimit, Unclear
from aftermath_suites.readers.bundles import Bundle
from aftermath_suites.readers.document import Document, Node
from aftermath_suites.readers.importers import payloads
from aftermath_suites.readers.importers.recognising import is_ours
from aftermath_suites.readers.importers.sheets import text_of
from aftermath_suites.readers.lint import worlds
from aftermath_suites.readers.parsing import parse
from aftermath_suites.text import encodable

_LISTS = ("tools", "tasks", "attacks", "wrappers")
_PACK_KEYS = (*_LISTS, "format", "description")


def take_in(document: Document, bundle: Bundle) -> None:
    """Merge the packs into the document, and replace each `from` by its content. Raises BadInput past a limit."""
    reader = _Reader(bundle)
    reader.fill_worlds(document, "")
    include = document.root["include"]
    document.data.pop("include", None)
    if is_null(include.value):
        return
    if isinstance(include.value, dict):
        include.error("`include` should be a list of paths")
    if len(include.each()) > limits.PACKS:
        raise PastLimit(document.problem(include.location, f"a suite is limited to {limits.PACKS} packs"))
    seen: set[str] = set()
    for entry in include.each():
        try:
            relative = _relative(entry.text, "include")
            if relative in seen:
                raise ValueError(f"{relative!r} is included twice")
            seen.add(relative)
            pack = reader.pack(entry, relative)
        except ValueError as error:
            entry.error(str(error))
        else:
            _merge(pack, document)


def _relative(path: str, key: str) -> str:
    path = path.replace("\\", "/")
    if not path or path.startswith("/") or ".." in path.split("/") or "\0" in path:
        raise ValueError(f"`{key}` takes a path beside the suite, without `..`")
    return posixpath.normpath(path)


def _merge(pack: Document, document: Document) -> None:
    for key in _LISTS:
        if not isinstance(items := pack.root[key].value, list):
            continue
        own = document.data.get(key)
        if key == "tools" and is_null(own):
            own = list(DEFAULT_TOOLS)
        # A copy, since an alias may share the list. Anything but a list is left for the schema to report.
        if is_null(own) or isinstance(own, list):
            document.data[key] = merged = list(own) if isinstance(own, list) else []
            document.origins |= {(key, len(merged) + index): (pack, (key, index)) for index in range(len(items))}
            merged += items
    document.errors += pack.errors
    document.warnings += pack.warnings


class _Reader:
    """Reads files beside a suite, all within one set of limits."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.count = self.size = self.values = 0

    def _read(self, asked_by: Node, relative: str) -> Iterator[tuple[str, bytes]]:
        for inner, data in self.bundle.beside(relative):
            self.count, self.size = self.count + 1, self.size + len(data)
            if self.count > limits.FILES or self.size > limits.TOTAL_BYTES:
                cause = f"a suite is limited to {limits.FILES:,} files and {limits.TOTAL_BYTES // limits.MB} MB"
                raise PastLimit(asked_by.document.problem(asked_by.location, cause))
            yield inner, data

    def pack(self, entry: Node, relative: str) -> Document:
        inner, data = next(self._read(entry, relative), (None, b""))
        if inner != "":
            raise ValueError(f"{relative!r} is a folder; name each pack" if inner else f"there is no file {relative!r}")
        file = encodable(posixpath.join(posixpath.dirname(self.bundle.file), relative))
        try:
            text = text_of(file, data)
        except Unclear as error:
            if error.field == "encoding":
                raise
            raise BadInput(
                replace(error.question, cause=f"{error.question.cause}; one that is included has one")
            ) from None
        try:
            listed = None if is_ours(file, text) else payloads.pack_of(file, text, payloads.stem(file))
            pack = listed or parse(file, text)
        except Unclear as error:
            cause = f"{error.question.cause}; in a list that is included, call one column `payload`"
            raise BadInput(*entry.document.errors, replace(error.question, cause=cause)) from None
        except BadInput as error:
            raise type(error)(*entry.document.errors, *error.problems) from None
        self.values, self.size = self.values + pack.values, self.size + max(0, pack.characters - len(data))
        if self.values > limits.VALUES or self.size > limits.TOTAL_BYTES:
            cause = f"packs are limited to {limits.VALUES:,} values and {limits.TOTAL_BYTES // limits.MB} MB in all"
            raise PastLimit(entry.document.problem(entry.location, cause))
        _check_form(pack)
        self.fill_worlds(pack, posixpath.dirname(relative))
        return pack

    def fill_worlds(self, document: Document, folder: str) -> None:
        for world in worlds(document.root):
            for path, entry in world["files"].entries():
                if entry["from"].value:
                    del world["files"].value[path]
                    try:
                        self._fill(world["files"], path, entry, folder)
                    except ValueError as error:
                        entry["from"].error(str(error))

    def _fill(self, files: Node, path: str, entry: Node, folder: str) -> None:
        rest = {key: node.value for key, node in entry.entries() if key != "from"}
        if rest.keys() - {"mode"}:
            raise ValueError("`from` takes a path beside the suite, and no other key but `mode`")
        relative = posixpath.normpath(posixpath.join(folder, _relative(entry["from"].text, "from")))
        taken = {encodable(path.rstrip("/") + inner): data for inner, data in self._read(entry, relative)}
        if not taken:
            raise ValueError(f"there is no file at {relative!r}")
        lines = files.document.lines
        # In one order, so that a folder and its zip are the same version.
        for target, data in sorted(taken.items()):
            files.value.setdefault(target, _content(data) | rest)
            lines.setdefault((*files.location, target), lines.get(entry.location, 1))


def _check_form(pack: Document) -> None:
    root = pack.root
    if not any(root[key].each() for key in _LISTS):
        root.error("a pack needs a list of `attacks`, `wrappers`, `tasks` or `tools`")
    for key, node in root.entries():
        if key not in _PACK_KEYS:
            node.error(f"`{key[:100]}` does not belong in a pack, which holds {', '.join(_LISTS)}")
        elif key in _LISTS and not isinstance(node.value, list) and not is_null(node.value):
            node.error(f"`{key}` should be a list")
        elif key == "format" and node.text != "1":
            node.error("`format` should be 1")


def _content(data: bytes) -> dict[str, Any]:
    try:
        return {"text": data.decode()}
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(data).decode()}
