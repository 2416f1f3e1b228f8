"""Read a suite's bytes from one file, a folder or a zip. Nothing is unpacked to disk."""

import io
import os
import posixpath
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from aftermath_suites import limits
from aftermath_suites.problems import BadInput, PastLimit, Problem, Unclear
from aftermath_suites.readers import unread_formats
from aftermath_suites.readers.decoding import glance
from aftermath_suites.text import encodable

SUITE_NAMES = ("suite.yaml", "suite.yml", "suite.json")
TOO_BIG = f"a suite is limited to {limits.FILES:,} files and {limits.TOTAL_BYTES // limits.MB} MB"
WORKBOOKS = (".xlsx", ".xlsm")
_CLUTTER = (".ds_store", "thumbs.db", "desktop.ini")
_UTF8_FLAG = 0x800
_ZIP = (b"PK\3\4", b"PK\5\6")

Files = Iterator[tuple[str, bytes]]


@dataclass(frozen=True)
class Bundle:
    """A suite's main file. `beside(path)` yields each file at or under a relative path, or raises ValueError.

    `within` is the folder that `file` is relative to, if it is on disk. `others` are suites that were passed over.
    """

    file: str
    data: bytes
    beside: Callable[[str], Files]
    within: str = ""
    others: tuple[str, ...] = ()


@dataclass(frozen=True)
class Collection:
    """The files of a folder or zip that holds no Aftermath suite, keyed by the names used in error messages."""

    name: str
    files: dict[str, bytes]
    within: str = ""


class _TooBig(ValueError):
    pass


def _refusal(error: ValueError, file: str) -> BadInput:
    return (PastLimit if isinstance(error, _TooBig) else BadInput)(Problem(str(error), file))


def is_clutter(name: str) -> bool:
    """Whether an operating system added this file to a folder or an archive."""
    parts = name.split("/")
    return "__MACOSX" in parts or parts[-1].lower() in _CLUTTER or parts[-1].startswith("._")


def composed(name: str) -> str:
    """Spell a file's name as keyboards do. macOS keeps an accent apart from its letter."""
    return unicodedata.normalize("NFC", name)


def member_name(member: zipfile.ZipInfo) -> str:
    """Return a zip member's path. Finder writes it in UTF-8 without the flag that says so."""
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return composed(name.replace("\\", "/"))


def from_path(path: Path, pick: str | None = None) -> Bundle | Collection:
    within = "" if path.is_absolute() else os.getcwd()
    others: tuple[str, ...] = ()
    if os.path.isdir(path):
        main = next((path / name for name in SUITE_NAMES if os.path.isfile(path / name)), None)
        if main and not pick:
            others = tuple(_suites_beside(main))
        else:
            found = from_files(str(path), _folder(path), pick)
            if isinstance(found, Collection):
                return replace(found, within=within)
            main, others = Path(found.file), found.others
        if main.is_symlink():
            raise BadInput(Problem("links are not followed in a suite", str(main)))
        path = main
    try:
        data = _read(path)
    except ValueError as error:
        raise _refusal(error, str(path)) from None
    if data.startswith(_ZIP):
        return from_bytes(str(path), data, pick)
    return Bundle(str(path), data, lambda relative: on_disk(path.parent, relative), within, others)


def _suites_beside(main: Path) -> Iterator[str]:
    for path in sorted(main.parent.glob("*.y*ml"))[: limits.PACKS]:
        with suppress(ValueError):
            if path != main and not path.is_symlink() and _is_suite(path.name, _read(path)):
                yield encodable(path.name)


def from_bytes(name: str, data: bytes, pick: str | None = None) -> Bundle | Collection:
    return from_files(name, unpacked(name, data), pick)


def is_workbook(name: str, data: bytes) -> bool:
    return name.lower().endswith(WORKBOOKS) and data.startswith(_ZIP)


def unpacked(name: str, data: bytes) -> dict[str, bytes]:
    """Return the files of a zip, each under the zip's name, or the file itself if it is a workbook or not a zip."""
    try:
        if len(data) > limits.TOTAL_BYTES:
            raise _TooBig(TOO_BIG)
        files = _unzip(data) if data.startswith(_ZIP) else None
        if is_workbook(name, data):
            files = None
        elif files and "[Content_Types].xml" in files:
            raise ValueError("this is an office document; save a spreadsheet as .xlsx or CSV")
    except ValueError as error:
        raise _refusal(error, name) from None
    return {name: data} if files is None else {f"{name}/{path}": content for path, content in files.items()}


def from_files(name: str, files: dict[str, bytes], pick: str | None = None) -> Bundle | Collection:
    """Pick the suite from some files: the file called `name`, or suite.yaml, or else the only one that is a suite.

    Hidden files play no part in that, but `from` takes them in. Raises Unclear if the user has to `pick` one.
    """
    shown = {path: data for path, data in files.items() if "/." not in path.removeprefix(name)} or files
    mains = [path for path in shown if posixpath.basename(path) in SUITE_NAMES or list(files) == [name]]
    mains += [path for path, data in shown.items() if path not in mains and _is_suite(path, data)]
    mains = mains or [path for path, data in shown.items() if _is_meant_as_suite(path, data, alone=len(shown) == 1)]
    mains.sort(key=lambda path: (posixpath.basename(path) not in SUITE_NAMES, path.count("/"), path))
    if not mains:
        return Collection(name, shown)
    main, others = _picked(name, mains, files, None if is_workbook(mains[0], files[mains[0]]) else pick)
    spelled = {composed(path): data for path, data in files.items()}

    def beside(relative: str) -> Files:
        # Files that are chosen one by one arrive without their folders.
        if list(files) == [name] or ("/" in relative and not any("/" in path for path in files)):
            raise ValueError(
                f"{relative!r} is not in the upload; upload a zip or a folder with the suite and its files"
            )
        folder = posixpath.dirname(main)
        top = composed(folder if relative == "." else posixpath.join(folder, relative))
        for path in [top] if top in spelled else sorted(spelled):
            if path == top or path.startswith(posixpath.join(top, "")):
                yield path.removeprefix(top) if top else f"/{path}", spelled[path]

    return Bundle(main, files[main], beside, others=others)


def _picked(name: str, mains: list[str], files: dict[str, bytes], pick: str | None) -> tuple[str, tuple[str, ...]]:
    """Return the suite to read, and those in folders below it, which may be only files of its world."""
    paths = {encodable(path.removeprefix(f"{name}/")): path for path in mains}
    first, *others = paths
    below = posixpath.join(posixpath.dirname(first), "")
    if pick and len(picked := [each for each in paths if f"/{each}".endswith(f"/{composed(pick)}")]) == 1:
        return paths[picked[0]], ()
    if pick in paths:
        return paths[pick], ()
    if not pick and all(each.startswith(below) and each.count("/") > first.count("/") for each in others):
        return mains[0], tuple(others)
    named = {
        each: re.search(r'^(?:name|\s*"name")\s*:.{,100}', glance(files[path]), re.M) for each, path in paths.items()
    }
    cause = (
        f"this holds no suite {pick[:100]!r}" if pick else f"this holds more than one suite: {first} and {others[0]}"
    )
    raise Unclear(Problem(cause, name), "pick", {each: line[0].strip() if line else "" for each, line in named.items()})


def _is_suite(path: str, data: bytes) -> bool:
    text = glance(data) if path.lower().endswith((".yaml", ".yml", ".json")) else ""
    return all(
        re.search(rf'^{key}:|"{key}"\s*:', text, re.MULTILINE) for key in ("format", "name", "(tasks|attacks|include)")
    )


def _is_meant_as_suite(path: str, data: bytes, alone: bool) -> bool:
    """Whether a file looks intended as a suite, so that one which lacks a key is refused for that, at its line."""
    if not path.lower().endswith((".yaml", ".yml")):
        return False
    keys = set(re.findall(r"^(\w+):", glance(data), re.MULTILINE))
    return alone or len(keys & {"format", "name", "world", "tasks", "attacks", "include"}) > 2


def _folder(path: Path) -> dict[str, bytes]:
    """Read all of a folder's files except the hidden ones."""
    files: dict[str, bytes] = {}
    size = 0
    try:
        for parent, folders, names in os.walk(path):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for file in (Path(parent, name) for name in names if not name.startswith(".")):
                if file.is_symlink():
                    raise ValueError(f"{file.name} is a link, and links are not followed")
                if not is_clutter(file.as_posix()):
                    files[file.as_posix()] = _read(file)
                    size += len(files[file.as_posix()])
                if len(files) > limits.FILES or size > limits.TOTAL_BYTES:
                    raise _TooBig(TOO_BIG)
    except ValueError as error:
        raise _refusal(type(error)(f"this folder holds no suite.yaml, and {error}"), str(path)) from None
    return files


def _read(path: Path, name: str = "") -> bytes:
    name = name or path.name
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise ValueError(f"{name} is not an ordinary file")
        with path.open("rb") as file:
            data = file.read(limits.TOTAL_BYTES + 1)
    except OSError as error:
        raise ValueError(f"cannot read {name}: {error.strerror}") from None
    if len(data) > limits.TOTAL_BYTES:
        raise _TooBig(TOO_BIG)
    return data


def on_disk(folder: Path, relative: str) -> Files:
    """Yield each file at or under a relative path. Raises ValueError for a link, or a file that cannot be read."""
    spellings = [
        folder.resolve() / each for each in (relative, composed(relative), unicodedata.normalize("NFD", relative))
    ]
    top = next(filter(os.path.lexists, spellings), spellings[0])
    if Path(os.path.realpath(top)) != top:
        raise ValueError(f"{relative!r} is or passes through a link, and links are not followed")
    if not os.path.isdir(top):
        yield "", _read(top, relative)
        return
    for parent, folders, names in os.walk(top):
        folders.sort()
        for path in (Path(parent, name) for name in sorted(folders + names)):
            inner = path.relative_to(top).as_posix()
            if os.path.islink(path):
                raise ValueError(f"{relative}/{inner} is a link, and links are not followed")
            if not os.path.isdir(path) and not is_clutter(inner):
                yield f"/{composed(inner)}", _read(path, f"{relative}/{inner}")


def _unzip(data: bytes) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if "" in archive.namelist():
                raise zipfile.BadZipFile("a file in it has no name")
            members = [member for member in archive.infolist() if not member.is_dir()]
            if why := unread_formats.by_members(archive.namelist()):
                raise ValueError(why)
            if len(members) > limits.FILES or sum(member.file_size for member in members) > limits.TOTAL_BYTES:
                raise _TooBig(f"{TOO_BIG}, unpacked")
            for member in members:
                name = member_name(member)
                if name.startswith("/") or ".." in name.split("/") or stat.S_ISLNK(member.external_attr >> 16):
                    raise ValueError(f"{name!r}: a zip cannot hold links, absolute paths or `..`")
                if not is_clutter(name):
                    files[posixpath.normpath(name)] = read_member(archive, member)
    except ZIP_ERRORS as error:
        raise ValueError(f"this zip cannot be read: {error}") from None
    return files


ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError, EOFError, OSError, OverflowError)


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Read a zip member, up to its declared size and no more, however it is compressed."""
    with open_member(archive, member) as file:
        return file.read(member.file_size)


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    # zipfile unpacks the other methods without a bound.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise NotImplementedError(f"{member.filename} uses a compression method other than deflate")
    return archive.open(member)
