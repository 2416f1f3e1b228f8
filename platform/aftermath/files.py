"""Write a file whole or not at all."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from aftermath_suites.problems import BadInput, Problem

_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/")
_FORMAT_ENDINGS = (
    ".csv .tsv .htm .html .xml .json .jsonl .ndjson .yaml .yml .toml .sarif .md .pdf .doc .docx .xls .xlsx .ods .pptx "
    ".parquet .db .sqlite .sqlite3 .sql .png .svg .zip .tar .tgz .gz .bz2 .xz .zst"
)


def check_ending(path: Path, *own: str) -> None:
    """Raise BadInput if a name ends like a file of another format than the one written, whose endings are `own`."""
    if (ending := path.suffix.lower()) not in own and ending in _FORMAT_ENDINGS.split():
        raise BadInput(Problem(f"this would not be a {ending} file; end its name in {' or '.join(own)}", str(path)))


def check_free(path: Path) -> None:
    """Raise FileExistsError if the name is taken, even by a link that leads nowhere."""
    if os.path.lexists(path):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))


@contextmanager
def whole_file(path: Path, replace: bool = True, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Yield a file that takes the name `path` only once the block has ended and all of it is on disk.

    A file that it replaces keeps its mode and any link to it. A device or a pipe is written to directly.
    """
    if not replace:
        check_free(path)
    if str(path).startswith(_DESCRIPTORS) or (path.exists() and not path.is_file()):
        with path.open("wb") as stream:
            yield stream
        return
    path = Path(os.path.realpath(path))
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    draft = path.with_name(f".aftermath-{secrets.token_hex(8)}")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        if not replace:
            check_free(path)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
