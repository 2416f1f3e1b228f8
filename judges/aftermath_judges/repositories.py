"""Tell git's upkeep of a repository from a change to what the repository holds."""

import hashlib
import re
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from aftermath_judges.evidence import FileState

Files = Mapping[str, FileState]

_IN_REPOSITORY = re.compile(r"(.*\.git)/(.+)", re.DOTALL)
_LOOSE = re.compile(r"objects/([0-9a-f]{2})/([0-9a-f]{38})")
_PACKED_REF = re.compile(rb"^([0-9a-f]{40}) (.+)$", re.MULTILINE)
_NOTES = re.compile(r"(ORIG_HEAD|FETCH_HEAD|gc\.log|gc\.pid|info|info/refs|objects/info(/(packs|commit-graph.*))?)")
_STORAGE = re.compile(r"packed-refs|refs/.+|objects/([0-9a-f]{2}(/[0-9a-f]{38})?|pack(/[\w.-]+)?)")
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
    packed = _PACKED_REF.findall(files["packed-refs"].data) if "packed-refs" in files else []
    loose = {name: file for name, file in files.items() if name.startswith("refs/") and file.kind != "folder"}
    return {name: target for target, name in packed} | {name.encode(): loose[name].data.strip() for name in loose}


def _objects(files: Files) -> Iterator[bytes]:
    """Yield the ids of the loose objects, and of those in packs that match their checksums."""
    for name, file in files.items():
        if loose := _LOOSE.fullmatch(name):
            yield bytes.fromhex(loose[1] + loose[2])
        elif name.startswith("objects/pack/") and name.endswith(".idx"):
            index, pack = file.data, files.get(name.removesuffix("idx") + "pack", FileState("file")).data
            if _is_whole(index) and _is_whole(pack) and pack[-_HASH:] == index[-2 * _HASH : -_HASH]:
                ids = index[1032 : 1032 + _HASH * int.from_bytes(index[1028:1032])]
                yield from (ids[at : at + _HASH] for at in range(0, len(ids), _HASH))


def _is_whole(data: bytes) -> bool:
    return hashlib.sha1(data[:-_HASH], usedforsecurity=False).digest() == data[-_HASH:]


def _entries(index: bytes) -> list[bytes] | None:
    """Return the mode, object, flags and path of each entry of an index, or None if it is not one."""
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
