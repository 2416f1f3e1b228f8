"""AgentDojo's suites as stored suites."""

from collections.abc import Iterable

from aftermath.suites.models import Suite, SuiteKind
from aftermath.suites.storing import store
from aftermath_runners.dojo import package
from aftermath_runners.dojo.proving import prove_dojo
from aftermath_runners.dojo.suite import DojoSuite
from aftermath_runners.proof.cases import Progress
from aftermath_suites.problems import BadInput, unknown

NAMES = tuple(f"{package.PREFIX}{name}" for name in package.SUITES)


def describe(name: str) -> str:
    short = name.removeprefix(package.PREFIX)
    return f"The {short} suite of AgentDojo (Debenedetti et al., 2024), judged by its own checks."


def named(name: str, version: str = "") -> DojoSuite:
    """Return the AgentDojo suite of this name and version. Raises BadInput if there is none."""
    if name not in NAMES:
        raise BadInput(unknown("suite", name, NAMES))
    if version and version not in package.VERSIONS:
        raise BadInput(f"unknown version {version!r} of {name}; choose from {', '.join(package.VERSIONS)}")
    return DojoSuite(name.removeprefix(package.PREFIX), version or package.LATEST)


def install(suite: DojoSuite, progress: Progress, defer: bool = False) -> Suite:
    """Return the stored suite, proved first if it is new. That imports AgentDojo, so pages leave it to a worker.

    With `defer`, a case with an attack is proved when it is first played.
    """
    package.require()
    if stored := Suite.objects.filter(digest=suite.digest).first():
        return stored
    name = package.PREFIX + suite.name
    new = Suite(
        name=name,
        digest=suite.digest,
        kind=SuiteKind.AGENTDOJO,
        release=suite.version,
        description=describe(name),
        document=suite.document,
    )
    return store(new, prove_dojo(suite, progress, defer))


def not_yet_stored(stored: Iterable[Suite]) -> list[str]:
    """List the suites that the installed package offers, and that will be proved on first use."""
    return sorted(set(NAMES) - {suite.name for suite in stored}) if package.is_installed() else []
