"""Take an uploaded suite from the request that brings it to the worker that proves it."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from typing import IO, Any, cast

from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from aftermath.accounts.models import User
from aftermath.database import column_text, writing
from aftermath.imports.models import FailedEpisode, Import, ImportKind, Imports, Upload
from aftermath.suites import naming
from aftermath.suites.admitting import Admitted
from aftermath.suites.contents import download
from aftermath.suites.library import build_checkout, quietly
from aftermath.suites.models import Suite
from aftermath_runners.proof.cases import Progress
from aftermath_suites import limits
from aftermath_suites.problems import BadInput, PastLimit, Problem, Unclear
from aftermath_suites.readers import odcv_checkout
from aftermath_suites.readers.bundles import TOO_BIG, from_files, is_clutter, unpacked
from aftermath_suites.readers.importers.payloads import spells_a_name
from aftermath_suites.readers.loading import NO_CHOICES, Choices, Loaded, load

KEPT_DAYS = 7
MOST_LISTED = 200
SEVERAL = "upload"
# A browser sends all of a folder, and these alone can be past the limits.
_TOOLING = re.compile(r"[^/]+/\.(git|venv)/")

Files = dict[str, bytes]


@dataclass(frozen=True)
class Wishes(Choices):
    """An upload's choices. With `asks`, a person is there to confirm a name that is in use, unless it is `accepted`."""

    asks: bool = False
    accepted: str | None = None

    @classmethod
    def of(cls, wanted: Import) -> "Wishes":
        return cls(**wanted.choices)


NO_WISHES = Wishes()


def received(named: Iterable[tuple[str, "UploadedFile[Any]"]]) -> tuple[str, Files]:
    """Read an upload, and return a name for it and its files, with any zip unpacked.

    Raises BadInput before reading past a limit.
    """
    chosen = [
        (column_text(posixpath.normpath(f"/{name}"))[-1000:].lstrip("/"), file)
        for name, file in named
        if not is_clutter(name) and not _TOOLING.match(name)
    ]
    # Of a checkout of ODCV-Bench only the scenarios are kept, as its transcripts are past a suite's limits.
    if any(odcv_checkout.has_scenario(name) for name, _ in chosen):
        chosen = [each for each in chosen if odcv_checkout.is_needed(each[0])]
    elif len(chosen) == 1 and (files := odcv_checkout.scenario_files((chosen[0][0], cast(IO[bytes], chosen[0][1])))):
        return chosen[0][0], {column_text(path): data for path, data in files.items()}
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


def unopened(given: "list[UploadedFile[Any]]") -> Files:
    """Read files as they are, archives too. Those that share a name, as in a folder, are numbered."""
    _check_size(SEVERAL, len(given), sum(file.size or 0 for file in given))
    files: Files = {}
    for file in given:
        name = column_text(file.name or SEVERAL)[-200:].lstrip("/")
        files[f"{len(files)}-{name}" if name in files else name] = file.read()
    return files


def _check_size(name: str, count: int, size: int) -> None:
    if count > limits.FILES or size > limits.TOTAL_BYTES:
        raise PastLimit(Problem(TOO_BIG, name))


def submit(name: str, files: Files, user: User, wishes: Wishes = NO_WISHES) -> Import:
    """Queue an uploaded suite for a worker to prove."""
    _check_size(name, len(files), sum(map(len, files.values())))
    expire()
    with writing():
        wanted = Import.objects.create(kind=ImportKind.SUITE, name=name, created_by=user, choices=asdict(wishes))
        uploads = (Upload(belongs_to=wanted, name=path, data=data) for path, data in files.items())
        Upload.objects.bulk_create(uploads, batch_size=100)
    return wanted


def expire() -> None:
    """Remove the files of uploads that have been kept for as long as their pages say."""
    stale = {"belongs_to__open": False, "belongs_to__created__lt": timezone.now() - timedelta(days=KEPT_DAYS)}
    # The misses of a stored suite stay for as long as its page shows them.
    for rows in (Upload.objects.filter(**stale), FailedEpisode.objects.filter(**stale, belongs_to__suite=None)):
        if rows.exists():
            with writing():
                rows.delete()


def kept_until(wanted: Import) -> datetime | None:
    return wanted.created + timedelta(days=KEPT_DAYS) if wanted.uploads.exists() else None


def uploads_of(user: User | None) -> Imports:
    """Return a user's uploads, or everybody's, the latest first."""
    found = Import.objects.uploads().select_related("created_by").order_by("-pk")
    return found.filter(created_by=user) if user else found


def files_of(wanted: Import) -> Files:
    return {upload.name: bytes(upload.data) for upload in wanted.uploads.order_by("pk")}


def _kept_files(earlier: Import, user: User) -> Files:
    if not earlier.is_managed_by(user):
        raise PermissionDenied("Only its uploader or an admin can send an upload again.")
    if not (files := files_of(earlier) if earlier.kind == ImportKind.SUITE else {}):
        raise BadInput("The files of this upload are no longer kept; upload the suite again.")
    return files


def resubmit(earlier: Import, texts: Mapping[str, str], user: User) -> Import:
    """Submit an earlier upload again, with new text in some of its files."""
    files = _kept_files(earlier, user)
    if strangers := texts.keys() - files.keys():
        raise BadInput(f"The upload holds no file named {min(strangers)[:200]!r}.")
    edited = {name: column_text(text).replace("\r\n", "\n").encode() for name, text in texts.items()}
    return submit(earlier.name, files | edited, user, Wishes.of(earlier))


def answer(earlier: Import, given: Mapping[str, str], user: User) -> Import:
    """Submit an earlier upload again with a choice of `column`, `pick`, `name` or `encoding`."""
    files, question = _kept_files(earlier, user), earlier.found["question"]
    chosen: dict[str, Any] = {key: value.strip() if key == "name" else value for key, value in given.items()}
    if earlier.suite:
        chosen["name"] = chosen["accepted"] = earlier.suite.name
    elif question and chosen.get("name") in list(question["options"])[1:]:
        chosen["accepted"] = chosen["name"]
    wishes = replace(Wishes.of(earlier), **chosen)
    if question and not earlier.open:
        # The same row goes on, so that a second click finds the result.
        anew: dict[str, Any] = {"lease": 0, "hinted": 0, "attempt": 0, "outcome": "", "report": {}, "result": {}}
        with writing():
            Import.objects.filter(pk=earlier.pk).update(open=True, choices=asdict(wishes), **anew)
    if question or earlier.open or wishes == Wishes.of(earlier):
        return earlier
    return submit(earlier.name, files, user, wishes)


def loaded(name: str, files: Files, choices: Choices = NO_CHOICES, progress: Progress = quietly) -> Loaded:
    if checkout := odcv_checkout.checkout_among(files):
        return build_checkout(checkout, choices, progress)
    return load(from_files(name, files, choices.pick), choices)


def ask_about_name(wanted: Import, suite: Loaded) -> None:
    """Raise Unclear if somebody at a browser should confirm a name, which a script is taken to mean.

    That is any name but a free one, or the one that they wrote into an earlier version of their own.
    """
    wishes, name, document = Wishes.of(wanted), suite.suite.name, suite.document
    if not wishes.asks or wishes.accepted == name or naming.is_stored(suite):
        return
    is_own = Import.objects.uploads().filter(created_by=wanted.created_by, suite__name=name).exclude(change="same")
    is_written = not (document.named_after or wishes.name)
    if naming.means_built_in(name) or (naming.meant_by(name) and not (is_written and is_own.exists())):
        raise naming.name_taken(suite)
    if document.named_after and not spells_a_name(document.named_after):
        raise Unclear(Problem("the file's name cannot be a suite's", document.file), "name", {name: ""})


def owns(user: User | None, suite: Loaded) -> bool:
    """Say whether a user is an admin, or was the first to upload this version."""
    first = Import.objects.uploads().filter(suite__digest=suite.suite.digest).exclude(change="same")
    return user is not None and (user.is_admin or first.filter(created_by=user).exists())


def editable_text(suite: Suite, user: User) -> str:
    """Return a stored version as one file to edit. Only its owner gets their own text, whose comments are private."""
    with suppress(BadInput):  # That text may need files that were uploaded beside it.
        own = loaded("suite.yaml", {"suite.yaml": suite.source.encode()})
        if (own.suite.digest, own.suite.name) == (suite.digest, suite.name) and owns(user, own):
            return suite.source
    return download(suite)[1]


def note_result(wanted: Import, admitted: Admitted) -> None:
    wanted.suite, wanted.change, wanted.outcome = admitted.suite, admitted.change, admitted.outcome
    wanted.result = admitted.as_json()


def record(name: str, admitted: Admitted, user: User) -> None:
    """Keep a row for an upload that was proved at once, so that it is listed, and its uploader can delete it."""
    done = Import(kind=ImportKind.SUITE, name=name, created_by=user, open=False)
    note_result(done, admitted)
    with writing():
        done.save()
