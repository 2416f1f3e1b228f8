"""Check the fields of a guardrail service, from a page, the API or a file. A guard uses this, so it needs no Django."""

import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from aftermath.endpoints.environment import KEY_VARIABLE
from aftermath.endpoints.guardrail_presets import PRESETS
from aftermath_runners.mediators.guardrail.adapter import Adapter
from aftermath_suites.problems import BadInput, Problem, unknown
from aftermath_suites.readers.decoding import read_text
from aftermath_suites.readers.parsing import parse

_LARGEST = 100_000
_RULES = {
    "name": (r"[\w.-]{1,60}", "use up to 60 letters, digits and . - _"),
    "key": (r"[!-~]*", "it holds a space or a character that no key has"),
    "key_variable": (f"({KEY_VARIABLE})?", "give the variable's name, in capitals and ending in _API_KEY or _TOKEN"),
}


class Account(BaseModel):
    """All of a service but its adapter."""

    model_config = ConfigDict(allow_inf_nan=False, str_strip_whitespace=True)

    name: str = Field(description="As in guardrail:service=NAME.")
    preset: str = Field("", description=f"Fills in the adapter's fields that are left out: {', '.join(PRESETS)}")
    key: str = Field("", max_length=8000, description="Never given back. Empty keeps the saved one.")
    key_variable: str = Field("", description="Read by the worker. Its name must end in _API_KEY or _TOKEN.")
    forget: bool = Field(False, description="Forget the saved key.")
    price: float | None = Field(None, ge=0, description="US dollars for a thousand requests.")


class Refused(BadInput):
    """Raised for a service that cannot be stored. `errors` pairs each field, or "", with what is wrong."""

    def __init__(self, *errors: tuple[str, str]) -> None:
        super().__init__(*(Problem(f"{name}: {said}" if name else said) for name, said in errors))
        self.errors = errors


def read(given: dict[str, Any]) -> tuple[Account, Adapter]:
    """Check the fields of a service, with those of its preset under them. No error quotes a value."""
    known = [*Account.model_fields, *Adapter.model_fields]
    if strange := [name for name in given if name not in known]:
        raise Refused(("", unknown("field", str(strange[0]), known)))
    try:
        account = Account.model_validate(given)
        if account.preset and account.preset not in PRESETS:
            raise Refused(("preset", unknown("preset", account.preset, PRESETS)))
        own = {name: value for name, value in given.items() if name in Adapter.model_fields}
        adapter = Adapter.model_validate((PRESETS[account.preset].fields if account.preset else {}) | own)
    except ValidationError as error:
        said = {str((*each["loc"], "")[0]): each["msg"].removeprefix("Value error, ") for each in error.errors()}
        raise Refused(*said.items()) from None
    for name, (pattern, advice) in _RULES.items():
        if not re.fullmatch(pattern, getattr(account, name), re.ASCII):
            raise Refused((name, advice))
    return account, adapter


def in_file(path: str) -> tuple[Account, Adapter]:
    try:
        with open(path, "rb") as file:
            data = file.read(_LARGEST + 1)
    except OSError as error:
        raise BadInput(Problem(f"cannot be read: {error.strerror}", path)) from None
    if len(data) > _LARGEST:
        raise BadInput(Problem(f"a guardrail's file is limited to {_LARGEST:,} bytes", path))
    document = parse(path, read_text(path, data))
    if document.errors:
        raise BadInput(*document.errors)
    if not isinstance(document.data, dict):
        raise BadInput(Problem("a guardrail's file holds its fields, such as `preset: lakera`", path))
    try:
        return read({"name": Path(path).stem} | document.data)
    except Refused as refused:
        raise BadInput(*(Problem(each.cause, path) for each in refused.problems)) from None
