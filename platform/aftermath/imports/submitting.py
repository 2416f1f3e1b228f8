"""Take an uploaded suite from the request that brings it to the worker that proves it."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from aftermath.accounts.models import User
from aftermath.database import column_text, writing
from aftermath.imports.models import FailedEpisode, Import, ImportKind, Upload
from aftermath_suites import limits
from aftermath_suites.bundles import TOO_BIG, from_files, is_clutter, unpacked
from aftermath_suites.loading import Loaded, load
from aftermath_suites.problems import BadInput, PastLimit, Problem

KEPT_DAYS = 7
SEVERAL = "upload"
# A browser sends all of a folder, and these alone can be past the limits.
_TOOLING = re.compile(r"[^/]+/\.(git|venv)/")

Files = dict[str, bytes]


def received(named: Iterable[tuple[str, "UploadedFile[Any]"]]) -> tuple[str, Files]:
    """Read an upload, and return a name for it and its files, with any zip unpacked.

    Raises BadInput before reading past a limit.
    """
    chosen = [
        (column_text(posixpath.normpath(f"/{name}"))[-1000:].lstrip("/"), file)
        for name, file in named
        if not is_clutter(name) and not _TOOLING.match(name)
    ]
    if not chosen:
        raise BadInput("Choose a file.")
    name = posixpath.commonpath([path for path, _ in chosen]) or SEVERAL
    _check_size(name, len(chosen), sum(file.size or 0 for _, file in chosen))
    if len(chosen) == 1:
        return name, {column_text(path): data for path, data in unpacked(name, chosen[0][1].read()).items()}
    files = {path: file.read() for path, file in chosen}
    if len(files) < len(chosen):
        raise BadInput("Two of these files have the same name; upload their folder, or a zip of it.")
    return name, files


def _check_size(name: str, count: int, size: int) -> None:
    if count > limits.FILES or size > limits.TOTAL_BYTES:
        raise PastLimit(Problem(TOO_BIG, name))


def submit(name: str, files: Files, user: User) -> Import:
    """Queue an uploaded suite for a worker to prove."""
    _check_size(name, len(files), sum(map(len, files.values())))
    stale = {"belongs_to__open": False, "belongs_to__created__lt": timezone.now() - timedelta(days=KEPT_DAYS)}
    with writing():
        Upload.objects.filter(**stale).delete()
        # The misses of a stored suite stay for as long as its page shows them.
        FailedEpisode.objects.filter(**stale, belongs_to__suite=None).delete()
        wanted = Import.objects.create(kind=ImportKind.SUITE, name=name, created_by=user)
        uploads = (Upload(belongs_to=wanted, name=path, data=data) for path, data in files.items())
        Upload.objects.bulk_create(uploads, batch_size=100)
    return wanted


def files_of(wanted: Import) -> Files:
    return {upload.name: bytes(upload.data) for upload in wanted.uploads.order_by("pk")}


def resubmit(earlier: Import, texts: Mapping[str, str], user: User) -> Import:
    """Submit an earlier upload again, with new text in some of its files."""
    files = files_of(earlier) if earlier.kind == ImportKind.SUITE else {}
    if not files:
        raise BadInput("The files of this upload are no longer kept; upload the suite again.")
    if strangers := texts.keys() - files.keys():
        raise BadInput(f"The upload holds no file named {min(strangers)[:200]!r}.")
    edited = {name: column_text(text).replace("\r\n", "\n").encode() for name, text in texts.items()}
    return submit(earlier.name, files | edited, user)


def loaded(name: str, files: Files) -> Loaded:
    return load(from_files(name, files))
