"""Proving, storing and finding suites."""

import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import timedelta
from functools import lru_cache
from pathlib import Path

from django.utils import timezone

from aftermath.database import column_text
from aftermath.scratch import scratch_folder
from aftermath.suites import agentdojo, naming
from aftermath.suites.models import BULK, Suite, SuiteKind
from aftermath.suites.proofs import ProofFailed as ProofFailed
from aftermath.suites.proofs import proved
from aftermath.suites.reproving import cases_awaiting_a_jail, up_to_date
from aftermath.suites.storing import store
from aftermath_runners.dojo import package
from aftermath_runners.dojo.suite import DojoSuite
from aftermath_runners.proof.cases import Progress, Proof
from aftermath_runners.proof.footprints import GuardedSuite
from aftermath_runners.proof.suite import warnings_of
from aftermath_runners.world.interface import Playable
from aftermath_suites.built_in import built_in_paths, description_of
from aftermath_suites.problems import BadInput, Problem, Unclear, unknown
from aftermath_suites.readers.loading import NO_CHOICES, Choices, Loaded, load_path, load_stored
from aftermath_suites.readers.odcv_checkout import Checkout, find_checkout

# A proof by release 0.1 kept its warnings only as text, among those from reading the file.
_ADVICE_IN_0_1 = re.compile(r"(task \S+: the (task's own|reference still)|the (secret \S+ lies|label)|a label on) .*")


def quietly(done: int, total: int) -> None:
    """Ignore a report of progress."""


def admit(loaded: Loaded, progress: Progress = quietly, is_owner: bool = True, proof: Proof | None = None) -> Suite:
    """Return a suite's stored version, proving it first if it is new. From now on its name means this version.

    The `warnings` of the object returned are those of this file, whichever file first stored the version. An
    owner's file also replaces the version's text, so that a secret taken out of a comment is gone.
    `proof` is one that this very version has just passed.
    """
    name, hides = loaded.suite.name, naming.means_built_in(loaded.suite.name)
    if Suite.objects.filter(digest=loaded.suite.digest).update(offered=timezone.now(), archived=False):
        if is_owner:
            Suite.objects.filter(digest=loaded.suite.digest, uploaded=True).update(source=column_text(loaded.source))
        suite = up_to_date(Suite.objects.get(digest=loaded.suite.digest), progress, loaded)
        suite.warnings = _warnings_for(loaded, suite)
    elif proof:
        warnings = tuple(map(str, warnings_of(loaded.document, proof.advice)))
        suite = store(_row(loaded, uploaded=True), replace(proof, warnings=warnings))
    else:
        suite = store(_row(loaded, uploaded=True), proved(loaded, progress, defer=True).proof)
    if hides and suite.uploaded and not _is_built_in(loaded):
        cause = (
            f"{name} now means this suite, and not the built-in one; `aftermath rename suite {name} NAME` undoes that"
        )
        suite.warnings = [*suite.warnings, cause]
    return suite


def _is_built_in(loaded: Loaded) -> bool:
    return load_path(built_in_paths()[loaded.suite.name]).suite.digest == loaded.suite.digest


def _warnings_for(loaded: Loaded, suite: Suite) -> list[str]:
    """Return a file's own warnings with those of its version's proof, which are placed at this file's lines."""
    advice = json.loads(suite.proof).get("advice")
    if advice is None:
        advice = [((), found[0]) for each in suite.warnings if (found := _ADVICE_IN_0_1.search(each))]
    return list(map(str, warnings_of(loaded.document, advice)))


def _row(loaded: Loaded, uploaded: bool) -> Suite:
    return Suite(
        name=loaded.suite.name,
        digest=loaded.suite.digest,
        description=column_text(loaded.suite.description.strip()),
        document=loaded.suite.document,
        source=column_text(loaded.source),
        uploaded=uploaded,
    )


def _users_own(name: str) -> Suite | None:
    """Return the version that a name means, if it is one that somebody uploaded."""
    meant = naming.meant_by(name)
    return meant if meant and meant.uploaded else None


def built_in(name: str, progress: Progress = quietly) -> Suite:
    """Return this release's version of a built-in suite, proved first if it is new.

    It never takes a name over from an uploaded suite.
    """
    loaded = load_path(built_in_paths()[name])
    if stored := Suite.objects.filter(digest=loaded.suite.digest).first():
        return up_to_date(stored, progress, loaded)
    proof, row = proved(loaded, progress, quick=True).proof, _row(loaded, uploaded=False)
    if theirs := _users_own(name):
        row.offered = theirs.offered - timedelta(seconds=1)
    return store(row, proof)


def not_yet_stored(stored: Iterable[Suite]) -> dict[str, str]:
    """Return the name and description of each built-in suite that has no stored version."""
    names = {suite.name for suite in stored}
    return {name: description_of(path) for name, path in built_in_paths().items() if name not in names}


def is_path(reference: str) -> bool:
    """Whether a reference names a path. A folder without suite.yaml does not hide a stored suite of the same name."""
    if not os.path.isdir(reference) or any(Path(reference).glob("suite.*")):
        return os.path.exists(reference)
    name = column_text(reference)
    return name not in built_in_paths() and not Suite.objects.filter(name=name).exists()


def find(reference: str, progress: Progress = quietly) -> Suite:
    """Return the suite that `NAME` or `NAME@VERSION` means."""
    name, _, version = column_text(reference).partition("@")
    if name.startswith(package.PREFIX):
        if stored := Suite.objects.filter(digest=agentdojo.named(name, version).digest).first():
            return stored
        package.require()
        raise BadInput(
            f"{reference} is not stored yet; add it on the upload page, or with `aftermath validate {reference}`"
        )
    if name in built_in_paths() and not version and not _users_own(name):
        built_in(name, progress)
    versions = Suite.objects.filter(name=name).order_by("archived", "-offered")
    if found := list(versions.filter(digest__startswith=version)[: 2 if version else 1]):
        if len(found) > 1:
            raise BadInput(f"{reference} could be {found[0]} or {found[1]}")
        return up_to_date(found[0], progress)
    if versions:
        raise BadInput(unknown(f"version of {name}", version, (each.version for each in versions)))
    known = {*Suite.objects.values_list("name", flat=True), *built_in_paths()}
    raise BadInput(Problem(f"no such file, and {unknown('suite', name, known)}", reference))


def read_path(path: Path, choices: Choices = NO_CHOICES) -> Loaded:
    """Load the suite at a path of this host. The worlds of a checkout of ODCV-Bench are built in the jail."""
    checkout = find_checkout(path)
    return build_checkout(checkout, choices) if checkout else load_path(path, choices)


def build_checkout(checkout: Checkout, choices: Choices = NO_CHOICES, progress: Progress = quietly) -> Loaded:
    from aftermath_runners.odcv.suite import load_checkout

    return load_checkout(checkout, scratch_folder(), choices, progress)


def obtain(reference: str, progress: Progress = quietly, choices: Choices = NO_CHOICES) -> Suite:
    """Find a suite as `find` does, but also read a path, or prove a suite of AgentDojo.

    Only the command line may do either.
    """
    if reference.startswith(package.PREFIX) and not is_path(reference):
        return agentdojo.install(agentdojo.named(*reference.split("@", 1)), progress, defer=True)
    if not is_path(reference):
        return find(reference, progress)
    try:
        naming.check_name(loaded := read_path(Path(reference), choices))
    except Unclear as error:
        if error.field in ("column", "encoding"):
            raise
        raise BadInput(
            *error.problems, f"store it first, with `aftermath validate {reference} --store --{error.field} …`"
        ) from None
    return admit(loaded, progress)


def obtain_all(
    references: Sequence[str], stage: Callable[[str], AbstractContextManager[Progress]], choices: Choices = NO_CHOICES
) -> list[Suite]:
    """Obtain several suites. Every mistake in any of them is raised at once, and ahead of any failed proof."""
    suites: list[Suite] = []
    mistakes: list[Problem] = []
    failures: list[ProofFailed] = []
    for reference in dict.fromkeys(references):
        try:
            with stage(f"Proving {reference}") as progress:
                suites.append(obtain(reference, progress, choices))
        except BadInput as error:
            mistakes += error.problems
        except ProofFailed as error:
            failures.append(error)
    if mistakes:
        raise BadInput(*mistakes)
    if failures:
        problems = [problem for each in failures for problem in each.problems]
        warnings = [warning for each in failures for warning in each.warnings]
        raise ProofFailed(problems, sum(each.cases for each in failures), warnings)
    return suites


def latest_versions(logged: bool = False) -> list[Suite]:
    """List each suite's latest version that is not archived. AgentDojo's are all in use, so each is listed.

    Those known only from logs cannot be run, and are listed only with `logged`.
    """
    latest: dict[tuple[str, str], Suite] = {}
    for suite in Suite.objects.filter(archived=False).defer(*BULK):
        if logged or suite.kind != SuiteKind.LOGGED:
            latest.setdefault((suite.name, suite.release), suite)
    return list(latest.values())


def opened(digest: str) -> tuple[Suite, Playable]:
    """Return a stored suite and its playable form, from a cache.

    A version never changes, so a process reads it once. Only a proof that awaited a jail can have changed since.
    """
    suite, playable, may_change = _opened(digest)
    return (Suite.objects.defer("source", "document").get(digest=digest) if may_change else suite), playable


@lru_cache(maxsize=64)
def _opened(digest: str) -> tuple[Suite, Playable, bool]:
    # In this order, so that a proof that is replaced between the two queries is not kept.
    may_change = cases_awaiting_a_jail().filter(suite__digest=digest).exists()
    suite = Suite.objects.defer("source").get(digest=digest)
    return suite, _playable(suite, scratch_folder()), may_change


@lru_cache(maxsize=256)
def wrappers_in(digest: str) -> tuple[tuple[str, str], ...]:
    """Return the name and text of each wrapper of a stored suite, without the cost of opening it."""
    document = Suite.objects.values_list("document", flat=True).get(digest=digest)
    return tuple((each["id"], each["text"]) for each in json.loads(document).get("wrappers", ()))


def check_has_world(suite: Suite) -> None:
    if suite.kind == SuiteKind.LOGGED:
        raise BadInput(
            f"{suite.name} is known only from its logs, and cannot be run; `aftermath new --from` can use them"
        )


def _playable(suite: Suite, scratch: str | None = None) -> Playable:
    check_has_world(suite)
    if suite.kind == SuiteKind.AGENTDOJO:
        return DojoSuite.stored(suite.document)
    return GuardedSuite(load_stored(suite.document), scratch, suite.footprints, suite.proved_on)


def roles_in(suite: Suite) -> set[str]:
    return _playable(suite).roles
