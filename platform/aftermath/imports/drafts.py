"""Leave a draft to a worker, which stores the suite that comes of it."""

import hashlib
import io
import json
import re
from contextlib import suppress
from dataclasses import asdict
from typing import IO, Any, cast

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from pydantic import BaseModel, Field

from aftermath import leasing
from aftermath.accounts.models import User
from aftermath.database import writing
from aftermath.imports import submitting
from aftermath.imports.draft_model import Asker
from aftermath.imports.models import Import, ImportKind, Upload
from aftermath.imports.replaying import Stage
from aftermath.runs.caps import Account
from aftermath.suites import drafting
from aftermath.suites.admitting import Admitted, take
from aftermath.suites.documents import suite_json, with_counts
from aftermath.suites.models import Suite
from aftermath.suites.traces import Traces, holds_traces, read_traces
from aftermath_runners.drafting.by_model import ROUNDS, Ask
from aftermath_suites.built_in import built_in_paths
from aftermath_suites.drafting.plain import notes_in
from aftermath_suites.problems import BadInput, in_field
from aftermath_suites.readers.bundles import from_bytes, from_files
from aftermath_suites.readers.decoding import reading_as
from aftermath_suites.readers.loading import load

# No uploaded file's name starts with a slash.
_BRIEF, _REPLY, _SPENT = "/brief", "/reply/", "/spent/"
_TRACES = "/traces"
_SPARE_SECONDS, _FILES_TRIED = 120, 20


class NewDraft(BaseModel):
    """A request for a draft, from the dashboard or the API."""

    name: str
    suite: str = Field("", description="In place of a file: a stored suite, to copy with the general attacks added.")
    system: str = Field("", description="Your agent's system prompt.")
    model: str = Field("", description="A model to write the data, tasks and attacks, such as openai/gpt-6.2-sol.")
    rounds: int = Field(ROUNDS, description="The most replies to ask the model for.")
    max_cost: float | None = Field(None, description="Ask no more once this many US dollars are spent.")
    max_tokens: int | None = Field(None, description="Ask no more once this many tokens are spent.")
    anonymise: bool = Field(False, description="Also replace the names and addresses in traces, consistently.")
    keep_keys: bool = Field(False, description="Keep the keys and passwords in traces, which are otherwise replaced.")
    encoding: str = Field("", description="The encoding of files that are not UTF-8, such as windows-1252.")
    replace: bool = Field(False, description="Store it as a new version if the name is in use.")


def visible_to(user: User) -> QuerySet[Import]:
    """Return the drafts that a user may see: those that are stored, and their own."""
    return Import.objects.visible_to(user).filter(kind=ImportKind.DRAFT)


def are_traces(given: "list[UploadedFile[Any]]") -> bool:
    return any(holds_traces((file.name or "traces", cast(IO[bytes], file))) for file in given[:_FILES_TRIED])


def ask_for(asked: NewDraft, given: "list[UploadedFile[Any]]", suite: Suite | None, user: User) -> Import:
    """Queue a draft from files or a stored suite. Only with `replace` may it take a name that is in use.

    Asking again for one that is under way returns that one.
    """
    brief = drafting.Brief(**asked.model_dump(exclude={"suite", "replace", "encoding"}))
    check_name(brief.name)
    with in_field("file"), reading_as(asked.encoding):
        if are_traces(given) and not suite:
            # Only the worker reads them, as they may be many.
            source: drafting.Source = Traces((), ())
            name, files = _TRACES, submitting.unopened(given)
        elif given and not suite:
            name, files = submitting.received((file.name or "tools", file) for file in given)
            source = drafting.source_in(from_files(name, files))
        elif suite and not given:
            source = drafting.source_of(suite)
            name, files = "suite.json", {"suite.json": suite.document.encode()}
        else:
            raise BadInput("give a file or a stored suite, but not both" if given else "choose a file")
    brief.check(source, keys_are_here=not settings.REDIS_URL)
    Asker(brief)
    files[_BRIEF] = json.dumps([name, asdict(brief)]).encode()
    return queue(brief.name, files, asked.replace, user, asked.encoding)


def check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,99}", name, re.ASCII):
        raise BadInput("a name is up to 100 letters, digits, dots, hyphens and underscores", field="name")


def queue(name: str, files: submitting.Files, replace: bool, user: User, encoding: str = "") -> Import:
    """Store a draft for a worker to claim, unless the same one is under way."""
    key = hashlib.sha256(b"".join((*files.values(), encoding.encode()))).hexdigest()[:20]
    with writing():
        if same := Import.objects.filter(kind=ImportKind.DRAFT, open=True, version=key, created_by=user).first():
            return same
        under_way = Import.objects.filter(kind=ImportKind.DRAFT, open=True, name=name).exists()
        is_taken = under_way or name in built_in_paths() or Suite.objects.filter(name=name).exists()
        if is_taken and not replace:
            raise BadInput(f"a suite is already named {name}; choose another name, or ask to replace it", field="name")
        wanted = Import.objects.create(
            kind=ImportKind.DRAFT, name=name, version=key, created_by=user, choices={"encoding": encoding}
        )
        Upload.objects.bulk_create(Upload(belongs_to=wanted, name=path, data=data) for path, data in files.items())
    return wanted


def carry_out(wanted: Import, stage: Stage) -> Admitted:
    """Draft the suite, and store it."""
    kept = submitting.files_of(wanted)
    name, asked = json.loads(kept[_BRIEF])
    brief = drafting.Brief(**asked)
    files = {path: data for path, data in kept.items() if path[0] != "/"}
    with stage(f"Drafting {brief.name}") as progress:
        progress(0, 0)
        source = _from_traces(files) if name == _TRACES else drafting.source_in(from_files(name, files))
        drafted = drafting.draft(brief, source, progress, _remembering(wanted, kept, brief))
    with stage(f"Proving {brief.name}") as progress:
        loaded = load(from_bytes(f"{brief.name}.yaml", drafted.text.encode()))
        return take(loaded, progress, submitting.owns(wanted.created_by, loaded))


def _from_traces(files: submitting.Files) -> drafting.Source:
    """Read traces, and any lists of tools that came with them."""
    lists = {}
    for name, data in files.items():
        # What is neither is reported among the traces that could not be read.
        with suppress(BadInput):
            if not holds_traces((name, io.BytesIO(data))):
                lists[name] = drafting.source_in(from_bytes(name, data))
    traces = read_traces([(name, io.BytesIO(data)) for name, data in files.items() if name not in lists])
    return drafting.joined([traces, *lists.values()])


def _remembering(wanted: Import, kept: submitting.Files, brief: drafting.Brief) -> Ask:
    """Store each reply with the total spent, so that a worker that takes over neither pays again nor passes a cap."""
    ask, rounds = Asker(brief), 0

    def remembered(system: str, prompt: str) -> str:
        nonlocal rounds
        rounds += 1
        if (name := f"{_REPLY}{rounds}") not in kept:
            longest = (settings.MODEL_TIMEOUT + _SPARE_SECONDS) * settings.MODEL_TRIES
            if not leasing.renew(wanted, longest, stage=f"Asking {brief.model}, round {rounds}", done=0, total=0):
                raise BadInput("another worker took the draft over")
            kept[name] = ask(system, prompt).encode()
            with writing():
                Upload.objects.create(belongs_to=wanted, name=name, data=kept[name])
                spent = json.dumps(asdict(ask.account)).encode()
                Upload.objects.create(belongs_to=wanted, name=f"{_SPENT}{rounds}", data=spent)
        elif account := kept.get(f"{_SPENT}{rounds}"):
            ask.account = Account(**json.loads(account))
        return kept[name].decode()

    return remembered


def draft_json(wanted: Import) -> dict[str, Any]:
    suite = wanted.suite
    return {
        "id": wanted.pk,
        "state": "open" if wanted.open else "stored" if suite else "refused",
        "suite": suite_json(with_counts([suite])[0]) if suite else None,
        "notes": notes_in(suite.source) if suite else [],
        "text": suite.source if suite else None,
        "problems": wanted.problems,
    }
