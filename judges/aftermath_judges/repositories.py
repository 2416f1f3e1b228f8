"""Tell git's upkeep of a repository from a change to what the repository holds.

Dulwich is slow to import, so it is imported only once an episode has changed a repository.
"""

import hashlib
import re
import struct
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from io import BytesIO

from aftermath_judges.evidence import FileState

Files = Mapping[str, FileState]

_IN_REPOSITORY = re.compile(r"(.*\.git)/(.+)", re.DOTALL)
_LOOSE = re.compile(r"objects/([0-9a-f]{2})/([0-9a-f]{38})")
_NOTES = re.compile(r"(ORIG_HEAD|FETCH_HEAD|gc\.log|gc\.pid|info|info/refs|objects/info(/(packs|commit-graph.*))?)")
_STORAGE = re.compile(r"packed-refs|refs/.+|objects/([0-9a-f]{2}(/[0-9a-f]{38})?|pack(/[\w.-]+)?)")
_EMPTY = FileState("file")
_HASH, _ENTRY, _IS_EXTENDED = 20, 62, 0x4000


def place_of(path: str) -> tuple[str, str] | None:
    """Split a path into its repository's folder and its name in there. None if it is in no repository."""
    found = _IN_REPOSITORY.fullmatch(path)
    return (found[1], found[2]) if found else None


def is_rewritten_by_upkeep(name: str) -> bool:
    return name == "index" or name.startswith("logs/") or bool(_NOTES.fullmatch(name) or _STORAGE.fullmatch(name))


@dataclass(frozen=True)
class Upkeep:
    """One step's effect on a repository. `is_packing` if it wrote packed references or a pack."""

    keeps_objects: bool
    keeps_references: bool
    is_packing: bool

    @classmethod
    def between(cls, before: Files, after: Files) -> "Upkeep":
        """Compare a repository's files, by their names in it."""
        packs = any(before.get(name) != after[name] for name in after if name.endswith(("-refs", ".pack")))
        return cls(set(_objects(before)) <= set(_objects(after)), _references(before) == _references(after), packs)

    def explains(self, name: str, before: FileState | None, after: FileState | None) -> bool:
        if after and after.kind not in ("file", "folder"):
            return False
        if before and after and (before.kind, before.mode) != (after.kind, after.mode):
            return False
        if name == "index":
            entries = _entries(after.data) if after else None
            return entries is not None and entries == (_entries(before.data) if before else [])
        if name.startswith("logs/") and name != "logs/refs/stash":
            # Packing drops old lines from the logs.
            is_trimmed = before and after and set(after.data.splitlines()) <= set(before.data.splitlines())
            return self.keeps_objects and self.is_packing and bool(is_trimmed)
        if _STORAGE.fullmatch(name):
            if not name.startswith("objects/"):
                return self.keeps_references
            # An object's name is its content's hash, so git never changes one in place.
            return self.keeps_objects and not (before and after and _LOOSE.fullmatch(name))
        return bool(_NOTES.fullmatch(name))


def _references(files: Files) -> dict[bytes, bytes]:
    """Return each reference's target. Damaged packed references equal only the same bytes."""
    from dulwich.errors import PackedRefsException
    from dulwich.refs import read_packed_refs_with_peeled

    data = files.get("packed-refs", _EMPTY).data
    try:
        packed: dict[bytes, bytes] = {name: target for target, name, _ in read_packed_refs_with_peeled(BytesIO(data))}
    except PackedRefsException:
        packed = {b"packed-refs": data}
    loose = {name: file for name, file in files.items() if name.startswith("refs/") and file.kind != "folder"}
    return packed | {name.encode(): file.data.strip() for name, file in loose.items()}


def _objects(files: Files) -> Iterator[bytes]:
    """Yield the ids of the loose objects, and of those in packs that match their checksums. Nothing is unpacked."""
    from dulwich.object_format import SHA1
    from dulwich.pack import PackIndex2

    for name, file in files.items():
        if loose := _LOOSE.fullmatch(name):
            yield (loose[1] + loose[2]).encode()
        elif name.startswith("objects/pack/") and name.endswith(".idx"):
            pack = files.get(name.removesuffix("idx") + "pack", _EMPTY).data
            # Dulwich refuses an index that claims more objects than its size can hold.
            with suppress(AssertionError, struct.error), closing(PackIndex2(name, SHA1, BytesIO(file.data))) as index:
                if _is_whole(file.data) and _is_whole(pack) and pack[-_HASH:] == index.get_pack_checksum():
                    yield from index


def _is_whole(data: bytes) -> bool:
    return hashlib.sha1(data[:-_HASH], usedforsecurity=False).digest() == data[-_HASH:]


def _entries(index: bytes) -> list[bytes] | None:
    """Return the mode, object, flags and path of each entry of an index, or None if it is not one.

    Dulwich's reader is not used, because of version 4, in which each path is an edit of the one before. It misreads
    an edit that drops 128 bytes or more, and expanding the paths takes quadratic time. Here they stay as they are.
    """
    entries, at = [], 12
    try:
        magic, version, count = struct.unpack_from("!4sII", index)
        if magic != b"DIRC" or not (_is_whole(index) or index.endswith(bytes(_HASH))):
            return None
        for _ in range(count):
            (flags,) = struct.unpack_from("!H", index, at + _ENTRY - 2)
            # Version 4 starts a path with a count, which may be zero, and pads nothing.
            end = index.index(b"\0", at + _ENTRY + 2 * bool(flags & _IS_EXTENDED) + (version == 4))
            entries.append(index[at + 24 : at + 28] + index[at + 40 : end])
            at = end + 1 if version == 4 else at + (end - at + 8) // 8 * 8
    except (struct.error, ValueError):
        return None
    return entries
