"""Renaming and archiving runs and suites. Either can be undone."""

from pydantic import TypeAdapter, ValidationError

from aftermath.database import column_text, writing
from aftermath.runs.launch.launching import check_name
from aftermath.runs.models import Run
from aftermath.suites.models import BULK, Case, Suite, SuiteKind
from aftermath_suites.built_in import built_in_paths
from aftermath_suites.format.values import Identifier
from aftermath_suites.problems import BadInput, unknown

_NAME: TypeAdapter[str] = TypeAdapter(Identifier)


def stored_versions(reference: str) -> list[Suite]:
    """Return every stored version of `NAME`, or the one that `NAME@VERSION` means. Nothing is proved."""
    name, at, version = column_text(reference).partition("@")
    versions = list(Suite.objects.filter(name=name).defer(*BULK))
    if not versions:
        raise BadInput(unknown("stored suite", name, set(Suite.objects.values_list("name", flat=True))))
    if not at:
        return versions
    found = [each for each in versions if version and (each.release == version or each.digest.startswith(version))]
    if len(found) != 1:
        raise BadInput(unknown(f"version of {name}", version, (each.version for each in versions)))
    return found


def rename_run(run: Run, name: str) -> None:
    check_name(name := name.strip())
    run.name = name
    with writing():
        run.save(update_fields=["name"])


def archive_run(run: Run, archived: bool) -> None:
    run.archived = archived
    with writing():
        run.save(update_fields=["archived"])


def archive_suites(versions: list[Suite], archived: bool) -> None:
    with writing():
        Suite.objects.filter(pk__in=[each.pk for each in versions]).update(archived=archived)


def rename_suite(suite: Suite, name: str) -> None:
    """Rename every version of a suite. Their content, and so their versions and results, stay as they are."""
    if (name := name.strip()) == suite.name:
        return
    try:
        _NAME.validate_python(name)
    except ValidationError as error:
        raise BadInput(
            f"that cannot be a suite's name: {error.errors()[0]['msg'].removeprefix('Value error, ')}"
        ) from None
    if suite.kind != SuiteKind.LOCAL or (not suite.uploaded and suite.name in built_in_paths()):
        raise BadInput(f"{suite.name} comes with Aftermath or AgentDojo, and keeps its name")
    with writing():
        if name in built_in_paths() or Suite.objects.filter(name=name).exists():
            raise BadInput(f"there is already a suite named {name}")
        # An upload may have taken a built-in suite's name, whose own versions keep it.
        versions = Suite.objects.filter(name=suite.name)
        versions = versions.filter(uploaded=True) if suite.name in built_in_paths() else versions
        cases = list(Case.objects.filter(suite__in=versions))
        versions.update(name=name)
        suite.name = name
        for case in cases:
            case.cluster = Case.of(suite, case.key).cluster
        Case.objects.bulk_update(cases, ["cluster"], batch_size=200)
