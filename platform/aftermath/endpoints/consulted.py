"""The models and guardrails that mediators call out to, by the names that `calls_out_to` gives."""

import hashlib
from collections.abc import Iterable

from aftermath.endpoints import guardrails
from aftermath.endpoints.environment import check_model_name
from aftermath.endpoints.resolving import check_priced, resolve, served, stored_endpoint
from aftermath_runners.mediators.guardrail.mediator import PREFIX
from aftermath_runners.providers.dialect import Endpoint
from aftermath_suites.problems import BadInput
from aftermath_suites.text import canonical_json


def model_of(name: str) -> Endpoint:
    """Return a mediator's model, with its stored settings but not the run's. Raises BadInput."""
    check_model_name(name, "a mediator's model")
    return resolve(name, served(name)[1])


def check(names: Iterable[str], keys_are_here: bool = False, needs_price: bool = False) -> None:
    """Raise BadInput for one that does not exist, has no key, or could not be held to a cost cap."""
    for name in names:
        if name.startswith(PREFIX):
            stored = guardrails.find(name.removeprefix(PREFIX))
            if keys_are_here:
                stored.key()
            if needs_price and stored.price is None:
                raise BadInput(f"{name} has no price, so a cost cap cannot hold it; give it one, which may be 0")
            continue
        check_model_name(name, "a mediator's model")
        if keys_are_here:
            model_of(name)
        if needs_price:
            check_priced(name)


def versions(names: Iterable[str]) -> str:
    """Name the stored ones as `NAME@HASH`, so that results from before and after a change are never pooled."""
    found = []
    for name in names:
        if name.startswith(PREFIX):
            described = guardrails.find(name.removeprefix(PREFIX)).adapter
        elif stored := stored_endpoint(name):
            described = {"model": stored.model, "settings": stored.settings}
        else:
            continue
        found.append(f"{name}@{hashlib.sha256(canonical_json(described)).hexdigest()[:6]}")
    if len(written := " ".join(found)) > 300:
        raise BadInput("the names of a mediator's models and guardrails are limited to 300 characters in all")
    return written
