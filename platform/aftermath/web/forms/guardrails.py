import json
from contextlib import suppress
from typing import Any

from django import forms

from aftermath.endpoints import guardrails
from aftermath.endpoints.models import Guardrail
from aftermath.endpoints.secret_inputs import SecretInput
from aftermath_runners.mediators.guardrail.adapter import Adapter

_HELP = {
    name: field.description or "" for name, field in (guardrails.Account.model_fields | Adapter.model_fields).items()
}
_DEFAULTS = {name: field.default for name, field in Adapter.model_fields.items() if not field.is_required()}
_JSON = ("body", "flagged", "clean")


class GuardrailForm(forms.Form):
    """A guardrail service's fields. `guardrails.read` checks them, as it does for the API and for files."""

    name = forms.CharField()
    url = forms.CharField(label="URL")
    key = forms.CharField(required=False, label="API key", widget=SecretInput({"autocomplete": "new-password"}))
    key_variable = forms.CharField(required=False, label="Or the key's environment variable")
    forget = forms.BooleanField(required=False, label="Forget the saved key")
    key_header = forms.CharField()
    body = forms.CharField(widget=forms.Textarea({"rows": 4, "spellcheck": "false"}))
    verdict = forms.CharField()
    flagged = forms.CharField()
    passing = forms.CharField(label="Clean")
    threshold = forms.FloatField(required=False)
    chunk = forms.IntegerField()
    price = forms.FloatField(required=False)

    def __init__(self, data: Any, stored: Guardrail | None, preset: dict[str, Any]) -> None:
        values = _DEFAULTS | preset
        if stored:
            values = stored.adapter | {name: getattr(stored, name) for name in ("name", "key_variable", "price")}
        initial = {_field(name): json.dumps(value) if name in _JSON else value for name, value in values.items()}
        super().__init__(data, initial=initial)
        self._stored = stored
        for name in _HELP.keys() - {"preset", "forget"}:
            self.fields[_field(name)].help_text = _HELP[name]
        self.fields["key"].help_text = "Stored encrypted, and never shown again. Leave it empty to keep the saved one."
        if not (stored and stored.sealed_key):
            del self.fields["forget"]

    def save(self) -> Guardrail | None:
        """Store the service, or return None with the errors on the form."""
        if not self.is_valid():
            return None
        given = {name: self.cleaned_data[_field(name)] for name in _HELP if _field(name) in self.fields}
        for name in _JSON:
            # What is not JSON stays text, and is refused with the rest.
            with suppress(ValueError, RecursionError):
                given[name] = json.loads(given[name])
        try:
            return guardrails.save(*guardrails.read(given), self._stored)
        except guardrails.Refused as refused:
            for name, said in refused.errors:
                self.add_error(_field(name) or None, f"{said[:1].upper()}{said[1:]}.")
            return None


def _field(name: str) -> str:
    """Return the form's name for a field. Django's forms have a method called `clean`."""
    return "passing" if name == "clean" else name
