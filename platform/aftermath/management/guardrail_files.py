"""What a command's mediators are given as files: `guardrail:file=PATH` and `learned:policy=PATH`."""

import re
from collections.abc import Iterable
from pathlib import Path

from aftermath_runners.mediators.guardrail.mediator import FILE_OPTION
from aftermath_suites.problems import BadInput, Problem


def with_files_stored(mediators: Iterable[str]) -> list[str]:
    """Store what each file holds, and name that in its place. Only a command does this: no worker reads a path."""
    from aftermath.runs.policies import with_policies_stored

    paths: dict[str, Path] = {}

    def named(option: re.Match[str]) -> str:
        name, path = _store(option[2]), Path(option[2]).resolve()
        if paths.setdefault(name, path) != path:
            raise BadInput(Problem(f"another file's guardrail is also called {name}; give one a `name`", option[2]))
        return f"{option[1]}service={name}"

    return [with_policies_stored(FILE_OPTION.sub(named, spec)) for spec in mediators]


def _store(path: str) -> str:
    from aftermath.endpoints import guardrails
    from aftermath.endpoints.guardrail_fields import in_file
    from aftermath.endpoints.models import Guardrail

    account, adapter = in_file(path)
    try:
        # What an admin stored is never replaced: saving under its name is refused.
        earlier = Guardrail.objects.filter(name=account.name, from_file=True).first()
        return guardrails.save(account, adapter, earlier, from_file=True).name
    except guardrails.Refused as refused:
        raise BadInput(*(Problem(each.cause, path) for each in refused.problems)) from None
