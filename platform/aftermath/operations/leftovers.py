"""Find where else a suite's text is stored: in refused uploads of it, and in other suites that were made from it."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

from aftermath.accounts.models import AccountRole, User
from aftermath.imports.models import Import, Upload
from aftermath.imports.submitting import SEVERAL
from aftermath.suites.models import BULK, Suite
from aftermath_suites.readers.bundles import SUITE_NAMES

# A suite's own name starts a line in YAML, and is quoted in JSON.
_DECLARED = re.compile(rb"""(?:^(?:\xef\xbb\xbf)?name|["']name["'])\s*:\s*["']?([\w.-]+)""", re.MULTILINE)


def _document(suite: Suite) -> dict[str, Any]:
    return dict(json.loads(Suite.objects.values_list("document", flat=True).get(pk=suite.pk)))


def _declared(upload: int) -> set[str]:
    # One file at a time, as they can be large, and with no cursor, which PgBouncer would lose.
    keys = Upload.objects.filter(belongs_to=upload).values_list("pk", flat=True)
    files = (data for key in keys for data in Upload.objects.filter(pk=key).values_list("data", flat=True))
    return {name.decode() for data in files for name in _DECLARED.findall(bytes(data))}


def refused_uploads(suites: Sequence[Suite]) -> tuple[list[int], list[int]]:
    """Return the ids of the refused uploads of these suites, under any name that they have had.

    First come those of the suites' own uploaders, then those of other people, which may only share a name. A suite
    that was stored from the command line is the admins'.
    """
    if not suites:
        return [], []
    names = {name for suite in suites for name in (suite.name, _document(suite).get("name"))}
    stored = Import.objects.uploads().filter(suite__name=suites[0].name).exclude(change="same")
    files = set(stored.values_list("name", flat=True)) - {*SUITE_NAMES, SEVERAL}
    owners = set(stored.values_list("created_by", flat=True))
    owners = owners or set(User.objects.filter(role=AccountRole.ADMIN).values_list("pk", flat=True))
    own: list[int] = []
    others: list[int] = []
    for key, file, sender in Import.objects.refused().values_list("pk", "name", "created_by"):
        declared = _declared(key)
        if declared & names if declared else file in files or PurePosixPath(file).stem in names:
            (own if sender in owners else others).append(key)
    return own, others


def _parts(suite: Suite) -> set[str]:
    """Return the parts that a copy would keep: the system prompt, each file, the database and each task's prompt."""
    document = _document(suite)
    world = document.get("world", {})
    prompts = (task.get("prompt") for task in document.get("tasks", ()))
    parts = (document.get("system"), world.get("database"), *world.get("files", {}).items(), *prompts)
    return {json.dumps(part, sort_keys=True) for part in parts if part}


def copies(suites: Sequence[Suite]) -> Iterator[Suite]:
    """Yield the other uploaded suites and versions that share a part with one of these."""
    if ours := set().union(*map(_parts, suites)):
        rest = Suite.objects.filter(uploaded=True).exclude(pk__in=[each.pk for each in suites]).defer(*BULK)
        yield from (each for each in rest if ours & _parts(each))
