"""The launch form's fields for mediators' options, made from their constructors."""

import inspect
from collections.abc import Mapping
from typing import Any, Literal, get_args, get_origin

from django import forms

from aftermath.endpoints.models import Guardrail
from aftermath.runs.models import StoredPolicy
from aftermath_runners.mediators.stack import is_required, mediator_class, options_of

_HELP = {
    "model": "A stored model, or one such as openai/gpt-6-luna.",
    "service": "Admins add them in Settings.",
    "policy": "Learn one from a run's page, under Export.",
    "results": "Also show the model the results of earlier calls.",
    "everything": "Also the results of trusted resources.",
    "untrusted_only": "Skip the results of trusted resources.",
}


def option_fields(mediator: str) -> dict[str, forms.Field]:
    """Return a field for each option, named `MEDIATOR:OPTION`. An empty field leaves the default."""
    options = options_of(mediator_class(mediator)).values()
    named = (each for each in options if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY))
    offered = (each for each in named if (mediator, each.name) != ("hook", "command"))
    return {f"{mediator}:{option.name}": _field(mediator, option) for option in offered}


def _field(mediator: str, option: inspect.Parameter) -> forms.Field:
    common: dict[str, Any] = {"required": False, "label": option.name.replace("_", " ").capitalize()}
    if mediator in ("monitor", "sanitise", "guardrail", "spotlight", "learned"):
        common["help_text"] = _HELP.get(option.name, "")
    if (mediator, option.name) == ("guardrail", "service"):
        values = list(Guardrail.objects.values_list("name", flat=True))
    elif (mediator, option.name) == ("learned", "policy"):
        values = list(StoredPolicy.objects.order_by("-pk").values_list("name", flat=True))
    elif option.annotation is bool:
        values = ["true", "false"]
    elif get_origin(option.annotation) is Literal:
        values = list(map(str, get_args(option.annotation)))
    else:
        suggested = {"list": "stored-models"} if option.name == "model" else {}
        invalid = {"invalid": "An option can hold neither a comma nor a plus sign."}
        return forms.RegexField(
            r"\A[^,+]*\Z", strip=True, error_messages=invalid, widget=forms.TextInput(suggested), **common
        )
    default = str(option.default).lower() if isinstance(option.default, bool) else str(option.default)
    choices = [("" if each == default else each, each) for each in values]
    return forms.ChoiceField(
        choices=[("", "Choose one"), *choices] if is_required(option) else _first(choices), **common
    )


def _first(choices: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Put the default first, where a browser selects it."""
    return sorted(choices, key=lambda each: bool(each[0])) if "" in dict(choices) else [("", "Default"), *choices]


def spec_of(mediator: str, given: Mapping[str, Any]) -> str:
    """Write a mediator with the options that the form was given for it."""
    own = ((name.partition(":")[2], value) for name, value in given.items() if name.startswith(f"{mediator}:"))
    written = ",".join(f"{name}={value}" for name, value in own if value)
    return f"{mediator}:{written}" if written else mediator
