"""Carry a guard's questions to models and guardrails, with keys from the environment. Their code loads on first use."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from aftermath_runners.mediators.guardrail.mediator import FILE_OPTION, PREFIX
from aftermath_runners.mediators.host import Consultation, Question, Screen
from aftermath_suites.problems import BadInput, Problem

if TYPE_CHECKING:
    from aftermath_runners.calling_out import Caller

_SECONDS = 60


class Carrier:
    def __init__(self) -> None:
        self._services: dict[str, Screen] = {}

    def with_files_loaded(self, spec: str) -> str:
        """Load each guardrail that a spec gives as a file, and name its service in that place."""
        return FILE_OPTION.sub(self._load, spec)

    def _load(self, option: re.Match[str]) -> str:
        from aftermath.endpoints.guardrail_fields import in_file
        from aftermath_runners.mediators.guardrail.adapter import Service

        account, adapter = in_file(path := option[2])
        if not (key := os.environ.get(account.key_variable, account.key).strip()) and account.key_variable:
            raise BadInput(Problem(f"the environment variable {account.key_variable} is not set", path))
        if self._services.setdefault(account.name, service := Service(adapter, key, None)) != service:
            raise BadInput(Problem(f"another file's guardrail is also called {account.name}; give one a `name`", path))
        return f"{option[1]}service={account.name}"

    def check(self, names: Iterable[str]) -> None:
        """Raise BadInput for a model that is misnamed or has no key, and for a guardrail that has no file."""
        for name in names:
            if not name.startswith(PREFIX):
                from aftermath.endpoints.environment import from_environment

                from_environment(name)
            elif name.removeprefix(PREFIX) not in self._services:
                raise BadInput(f"a guard opens no database, so give {name} as guardrail:file=PATH")

    def carry(self, question: Question, digest: str) -> Consultation:
        return self._caller.carry(question, digest)

    def guardrail(self, name: str) -> Screen:
        return self._services[name]

    @cached_property
    def _caller(self) -> "Caller":
        from aftermath.endpoints.environment import from_environment
        from aftermath_runners.calling_out import Caller
        from aftermath_runners.providers.retrying import Patience
        from aftermath_runners.providers.sharing import Ledger

        return Caller(from_environment, Patience(_SECONDS), Ledger())
