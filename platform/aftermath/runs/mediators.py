"""The installed mediators, described for people."""

import inspect
from dataclasses import dataclass, field

from aftermath_runners.mediators.stack import NONE, installed, is_required, mediator_class, options_of
from aftermath_suites.problems import BadInput


@dataclass(frozen=True)
class Described:
    """An installed mediator's name, description and options. `error` says why a plug-in cannot be used."""

    name: str
    description: str = ""
    options: list[str] = field(default_factory=list)
    error: str | None = None


def describe_mediators() -> list[Described]:
    described = []
    for name in sorted(installed(), key=lambda name: (name != NONE, name)):
        try:
            kind = mediator_class(name)
            described.append(
                Described(name, inspect.cleandoc(kind.__doc__ or "").split("\n")[0], list(options_of(kind)))
            )
        except BadInput as error:
            described.append(Described(name, error=str(error)))
    return described


def needs_options(name: str) -> bool:
    """Say whether a mediator cannot be used by its bare name."""
    return any(map(is_required, options_of(mediator_class(name)).values()))
