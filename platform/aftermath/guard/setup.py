"""Build a guard's defence from what its user gave."""

import logging
import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from aftermath.guard.carrier import Carrier
from aftermath_runners.guarding.defence import Defence
from aftermath_runners.guarding.log import Log
from aftermath_runners.mediators.stack import NONE
from aftermath_suites.format.schema import DeclaredTool, Suite, WorldSpec
from aftermath_suites.problems import BadInput
from aftermath_suites.text import shorten

logger = logging.getLogger(__name__)

File = str | os.PathLike[str]


def read_suite(suite: File | None) -> Suite | None:
    """Load a suite from its path, or by a built-in one's name."""
    if suite is None:
        return None
    from aftermath_suites.built_in import built_in_paths
    from aftermath_suites.readers.loading import load_path

    return load_path(Path(suite) if os.path.exists(suite) else built_in_paths().get(str(suite), Path(suite))).suite


def defence_of(mediator: str | None, suite: Suite | None, shadow: bool, log: File | None) -> Defence:
    if not (mediator or shadow):
        raise BadInput("name a mediator, such as provenance, or only watch in shadow")
    world = suite.world if suite else WorldSpec()
    declared = tuple(each for each in (suite.tools if suite else ()) if isinstance(each, DeclaredTool))
    carrier = Carrier()
    defence = Defence(carrier.with_files_loaded(mediator or NONE), world, shadow, carrier=carrier, declared=declared)
    carrier.check(defence.stack().calls_out_to)
    return defence if log is None else replace(defence, log=Log(log))


def warn_of_idle_labels(defence: Defence, tools: Collection[str]) -> None:
    if unseen := defence.idle_labels(tools):
        logger.warning(
            "These labels name none of the tools: %s. A guard sees a secret file or table only where a call's "
            "arguments name it, so label any other tool that returns it, as tool:NAME.",
            shorten(", ".join(unseen), 300),
        )
