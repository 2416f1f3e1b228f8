"""Read JSON files one at a time from files, folders, zips and tar archives. Nothing is unpacked to disk."""

import io
import lzma
import os
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Self, TypeVar

from aftermath_suites.limits import MB
from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.readers import unread_formats
from aftermath_suites.readers.bundles import ZIP_ERRORS, is_clutter, member_name, open_member
from aftermath_suites.text import encodable

FILE_BYTES = 8 * MB
ARCHIVE_BYTES = 4096 * MB
ARCHIVE_MEMBERS = 200_000
_LOGS = (".json", ".jsonl", ".ndjson", ".eval")
_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
PACKED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ")

Found = tuple[str, bytes] | Problem
"""A file's name and content, or why it cannot be read."""


_T = TypeVar("_T")
Read = Callable[[str, IO[bytes]], Iterable[_T | Problem]]
"""Reads one file, given its name and its content."""
Wanted = Callable[[str], bool]
"""Says which files of an archive to read. By default those are the logs."""


class _Damaged(Exception):
    """Raised for an archive's own faults, so that a fault in whatever reads its files is not taken for one."""


@contextmanager
def unpacking() -> Iterator[None]:
    """Blame the archive for what its library raises in this block. `walk_stream` reports that as a Problem."""
    try:
        yield
    except (*ZIP_ERRORS, tarfile.TarError, lzma.LZMAError, ValueError) as error:
        raise _Damaged(error) from None


class _Member(io.RawIOBase):
    """A file in an archive, whose damage shows only as it is read."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with unpacking():
            data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        with unpacking():
            return self._file.seek(offset, whence)

    def tell(self) -> int:
        return self._file.tell()


def _wanted(name: str, suffixes: tuple[str, ...] = _LOGS) -> bool:
    return name.lower().endswith(suffixes) and not is_clutter(name)


def is_log_or_archive(name: str) -> bool:
    """Whether a file in a folder is worth opening."""
    return _wanted(name, (*_LOGS, *_ARCHIVES))


def whole(name: str, stream: IO[bytes]) -> Iterator[Found]:
    data = stream.read(FILE_BYTES + 1)
    yield Problem(f"a log is limited to {FILE_BYTES // MB} MB", name) if len(data) > FILE_BYTES else (name, data)


def in_path(path: Path) -> Iterator[Found]:
    """Yield the content of each small log in a file, folder or archive."""
    return walk(path, whole)


def walk(path: Path, read: Read[_T], wanted: Wanted = _wanted) -> Iterator[_T | Problem]:
    """Read each log in a file, folder or archive. Raises BadInput if there is nothing at the path."""
    if not os.path.exists(path):
        raise BadInput(Problem("there is no such file or folder", str(path)))
    closed: list[OSError] = []
    files = [path]
    if path.is_dir():
        inside = (Path(parent, name) for parent, _, names in os.walk(path, onerror=closed.append) for name in names)
        files = sorted(each for each in inside if is_log_or_archive(str(each)))
    yield from (Problem(f"cannot be read: {error.strerror}", str(error.filename)) for error in closed)
    for file in files:
        name = encodable(os.path.abspath(file))
        try:
            if not file.is_file():
                raise OSError(0, "it is not an ordinary file")
            with file.open("rb") as stream:
                yield from walk_stream(name, stream, read, wanted)
        except OSError as error:
            yield Problem(f"cannot be read: {error.strerror}", name)


def walk_stream(name: str, stream: IO[bytes], read: Read[_T], wanted: Wanted = _wanted) -> Iterator[_T | Problem]:
    """Read each log in a stream. An archive is recognised by its content."""
    head = stream.read(512)
    stream.seek(0)
    try:
        if head.startswith(b"PK"):
            yield from _in_zip(name, stream, read, wanted)
        elif head.startswith(PACKED) or head[257:262] == b"ustar":
            for inner, file in _in_tar(name, stream, wanted):
                yield from read(inner, io.BufferedReader(_Member(file)))
        else:
            yield from read(name, stream)
    except _Damaged as error:
        yield Problem(f"this archive cannot be read to its end: {error}", name)


def _within_limits(members: int, size: int) -> None:
    if members > ARCHIVE_MEMBERS or size > ARCHIVE_BYTES:
        raise _Damaged(f"it is limited to {ARCHIVE_MEMBERS:,} files and {ARCHIVE_BYTES // MB:,} MB")


def _in_zip(name: str, stream: IO[bytes], read: Read[_T], wanted: Wanted) -> Iterator[_T | Problem]:
    with unpacking():
        archive = zipfile.ZipFile(stream)
    with archive:
        _within_limits(len(archive.infolist()), sum(member.file_size for member in archive.infolist()))
        # An Inspect log is a zip, and is one log.
        if unread_formats.by_members(archive.namelist()):
            stream.seek(0)
            yield from read(name, stream)
            return
        for member in archive.infolist():
            inner = encodable(f"{name}/{member_name(member)}".replace("\\", "/"))
            try:
                if wanted(inner) and not inner.endswith("/"):
                    with unpacking():
                        file = open_member(archive, member)
                    yield from read(inner, io.BufferedReader(_Member(file)))
            except _Damaged as error:
                yield Problem(f"cannot be read: {error}", inner)


class _Header(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            # tarfile takes a damaged or missing header for the end, and would drop the remaining logs in silence.
            if archive.offset and type(error).__name__ != "EOFHeaderError":
                raise ValueError("it is damaged or cut short") from error
            raise

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        # tarfile reads a long name or an extended header whole, whatever size it claims.
        if self.size < 0 or (not self.isreg() and self.size > MB):
            raise ValueError("it has an oversized header")
        member: tarfile.TarInfo = super()._proc_member(archive)  # type: ignore[misc]
        return member


def _in_tar(name: str, stream: IO[bytes], wanted: Wanted) -> Iterator[tuple[str, IO[bytes]]]:
    with unpacking(), tarfile.open(fileobj=stream, mode="r:*", tarinfo=_Header) as archive:
        for count, member in enumerate(archive, 1):
            _within_limits(count, member.offset_data + member.size)
            inner = encodable(f"{name}/{member.name}")
            if member.isfile() and wanted(inner) and (file := archive.extractfile(member)):
                yield inner, file
