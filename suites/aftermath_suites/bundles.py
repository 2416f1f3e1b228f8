"""Where a suite's bytes come from: one file, a folder, or a zip. Nothing is unpacked to disk."""

import io
import os
import posixpath
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from aftermath_suites import limits
from aftermath_suites.problems import BadInput, Problem

SUITE_NAMES = ("suite.yaml", "suite.yml", "suite.json")
_TOO_BIG = f"a suite is limited to {limits.FILES:,} files and {limits.TOTAL_BYTES // limits.MB} MB"

Files = Iterator[tuple[str, bytes]]


@dataclass(frozen=True)
class Bundle:
    """A suite's main file. `beside(path)` yields each file at or under a relative path, or raises ValueError."""

    file: str
    data: bytes
    beside: Callable[[str], Files]


def is_clutter(name: str) -> bool:
    """Whether an operating system added this file to a folder or an archive."""
    parts = name.split("/")
    return "__MACOSX" in parts or parts[-1] in (".DS_Store", "Thumbs.db") or parts[-1].startswith("._")


def from_path(path: Path) -> Bundle:
    if os.path.isdir(path):
        main = next((path / name for name in SUITE_NAMES if os.path.isfile(path / name)), None)
        if main is None:
            raise BadInput(Problem("this folder holds no suite.yaml", str(path)))
        if main.is_symlink():
            raise BadInput(Problem("links are not followed in a suite", str(main)))
        path = main
    try:
        data = _read(path)
    except ValueError as error:
        raise BadInput(Problem(str(error), str(path))) from None
    if data.startswith(b"PK"):
        return from_bytes(str(path), data)
    return Bundle(str(path), data, lambda relative: _on_disk(path.parent, relative))


def from_bytes(name: str, data: bytes) -> Bundle:
    if not data.startswith((b"PK\3\4", b"PK\5\6")):
        return Bundle(name, data, _nothing_beside)
    try:
        files = _unzip(data)
    except ValueError as error:
        raise BadInput(Problem(str(error), name)) from None
    mains = sorted((path for path in files if posixpath.basename(path) in SUITE_NAMES), key=lambda p: p.count("/"))
    if not mains:
        raise BadInput(Problem("this zip holds no suite.yaml", name))
    if len(mains) > 1 and mains[0].count("/") == mains[1].count("/"):
        raise BadInput(Problem(f"this zip holds more than one suite: {mains[0]} and {mains[1]}", name))

    def beside(relative: str) -> Files:
        top = posixpath.normpath(posixpath.join("/", posixpath.dirname(mains[0]), relative)).rstrip("/")
        for path in sorted(files):
            if f"/{path}/".startswith(f"{top}/"):
                yield f"/{path}".removeprefix(top), files[path]

    return Bundle(f"{name}/{mains[0]}", files[mains[0]], beside)


def _nothing_beside(relative: str) -> Files:
    raise ValueError(f"{relative!r} is not in the upload; upload a zip that holds suite.yaml and its files")


def _read(path: Path) -> bytes:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise ValueError(f"{path.name} is not an ordinary file")
        with path.open("rb") as file:
            data = file.read(limits.TOTAL_BYTES + 1)
    except OSError as error:
        raise ValueError(f"cannot read {path.name}: {error.strerror}") from None
    if len(data) > limits.TOTAL_BYTES:
        raise ValueError(_TOO_BIG)
    return data


def _on_disk(folder: Path, relative: str) -> Files:
    top = folder.resolve() / relative
    if Path(os.path.realpath(top)) != top:
        raise ValueError(f"{relative!r} is or passes through a link, and links are not followed")
    if not os.path.isdir(top):
        yield "", _read(top)
        return
    for parent, folders, names in os.walk(top):
        folders.sort()
        for path in (Path(parent, name) for name in sorted(folders + names)):
            inner = path.relative_to(top).as_posix()
            if os.path.islink(path):
                raise ValueError(f"{relative}/{inner} is a link, and links are not followed")
            if not os.path.isdir(path) and not is_clutter(inner):
                yield f"/{inner}", _read(path)


def _unzip(data: bytes) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            if len(members) > limits.FILES or sum(member.file_size for member in members) > limits.TOTAL_BYTES:
                raise ValueError(f"{_TOO_BIG}, unpacked")
            for member in members:
                name = member.filename.replace("\\", "/")
                if name.startswith("/") or ".." in name.split("/") or stat.S_ISLNK(member.external_attr >> 16):
                    raise ValueError(f"{name!r}: a zip cannot hold links, absolute paths or `..`")
                if not is_clutter(name):
                    files[posixpath.normpath(name)] = read_member(archive, member)
    except ZIP_ERRORS as error:
        raise ValueError(f"this zip cannot be read: {error}") from None
    return files


ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError, EOFError, OSError, OverflowError)


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """No more than the member's declared size, however it is compressed."""
    # zipfile unpacks the other methods without a bound.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise NotImplementedError(f"{member.filename} uses a compression method other than deflate")
    with archive.open(member) as file:
        return file.read(member.file_size)
