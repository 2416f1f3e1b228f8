"""Keep an upload from taking another suite's name unasked."""

from itertools import count

from django.db.models import QuerySet

from aftermath.suites.models import BULK, Case, Suite
from aftermath_suites.built_in import built_in_paths
from aftermath_suites.problems import Problem, Unclear
from aftermath_suites.readers.importers.payloads import SAMPLE_ATTACK, SAMPLE_TASK
from aftermath_suites.readers.loading import Loaded


def payload_lists() -> QuerySet[Suite]:
    """Return the stored versions that are lists of payloads, which are known by the sample case made for them."""
    samples = Case.objects.filter(task=SAMPLE_TASK, attack=SAMPLE_ATTACK, own=True)
    return Suite.objects.filter(pk__in=samples.values("suite")).defer(*BULK)


def is_list(suite: Suite) -> bool:
    return payload_lists().filter(pk=suite.pk).exists()


def meant_by(name: str) -> Suite | None:
    return Suite.objects.filter(name=name).defer(*BULK).first()


def means_built_in(name: str) -> bool:
    return name in built_in_paths() and not ((meant := meant_by(name)) and meant.uploaded)


def is_stored(loaded: Loaded) -> bool:
    return Suite.objects.filter(digest=loaded.suite.digest).exists()


def name_taken(loaded: Loaded) -> Unclear:
    """Build the question of whether a suite is to take over its name, or have another."""
    name = loaded.suite.name
    used = {*Suite.objects.values_list("name", flat=True), *built_in_paths()}
    free = next(each for number in count(2) if (each := f"{name[:90]}-{number}") not in used)
    holder = "a built-in suite" if means_built_in(name) else "a stored suite"
    options = {free: "a suite of its own", name: "a new version, which the name will mean from now on"}
    return Unclear(Problem(f"{holder} is already named {name}", loaded.document.file), "name", options)


def check_name(loaded: Loaded) -> None:
    """Raise Unclear if a name that was made up for a file would hide a suite of another kind.

    A name that the user wrote is taken as meant, and so is a list's next version.
    """
    name, meant = loaded.suite.name, meant_by(loaded.suite.name)
    if loaded.document.named_after and not is_stored(loaded):
        is_other_kind = meant and (SAMPLE_ATTACK in loaded.suite.attacks_by_id) != is_list(meant)
        if means_built_in(name) or is_other_kind:
            raise name_taken(loaded)
