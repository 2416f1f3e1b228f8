"""The checks on a stored model or agent service, which the dashboard and the API share."""

import json
import re
from typing import Any

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS

from aftermath.endpoints.environment import KEY_VARIABLE, MODEL_NAME, is_url
from aftermath.endpoints.headers import read_headers
from aftermath.endpoints.models import SERVICE, Endpoint
from aftermath.endpoints.resolving import check_settings
from aftermath.endpoints.secret_inputs import SecretInput, SecretLines
from aftermath.run_spec import MAX_CONCURRENCY
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_suites.problems import BadInput

_NAME_RULE = {"invalid": "Use letters, digits and . : / @ + - _ only."}
_WHOLE_NAME = re.compile(rf"\A{MODEL_NAME.pattern}\Z", re.ASCII)
_OF_MODELS = ("model", "settings", "input_price", "output_price", "keeps_state")
_UNFILLED = re.compile(r"\b(RESOURCE|REGION|PROJECT)\b")


class EndpointForm(forms.ModelForm):  # type: ignore[type-arg]
    model = forms.RegexField(_WHOLE_NAME, strip=True, error_messages=_NAME_RULE, help_text="As the provider names it.")
    name = forms.RegexField(
        _WHOLE_NAME,
        strip=True,
        error_messages=_NAME_RULE,
        required=False,
        help_text="Its name in results, if not the model's.",
    )
    key = forms.RegexField(
        r"\A[!-~]+\Z",
        strip=True,
        required=False,
        widget=SecretInput({"autocomplete": "new-password"}),
        label="API key",
        help_text="Stored encrypted, and never shown again. Leave it empty to keep the saved one.",
    )
    key_variable = forms.RegexField(
        rf"\A{KEY_VARIABLE}\Z",
        strip=True,
        required=False,
        label="Or the key's environment variable",
        help_text="Read by the worker. Its name must end in _API_KEY or _TOKEN.",
        error_messages={"invalid": "Give the variable's name, in capitals and ending in _API_KEY or _TOKEN."},
    )
    headers = forms.CharField(
        required=False,
        max_length=8000,
        widget=SecretLines({"rows": 2, "autocomplete": "off", "spellcheck": "false"}),
        label="Secret headers",
        help_text="Lines of Name: value, for a gateway. Stored like the key. Leave it empty to keep the saved ones.",
    )
    forget = forms.BooleanField(required=False, label="Forget the saved key and headers")
    settings = forms.CharField(required=False, help_text='Sent with every request, as JSON: {"temperature": 0}')
    input_price = forms.FloatField(
        min_value=0, required=False, help_text="US dollars for a million tokens. By default, the published price."
    )
    output_price = forms.FloatField(min_value=0, required=False)
    concurrency = forms.IntegerField(
        min_value=1, max_value=MAX_CONCURRENCY, initial=8, help_text="The most episodes at once, over all runs."
    )
    keeps_state = forms.BooleanField(
        required=False,
        label="Do not share its replies",
        help_text="For a server that keeps state between requests. Each episode then sends all its own.",
    )

    field_order = ["provider", "model", "name", "base_url", "key", "key_variable", "headers", "forget"]

    class Meta:
        model = Endpoint
        fields = [
            "provider",
            "model",
            "name",
            "base_url",
            "key_variable",
            "settings",
            "input_price",
            "output_price",
            "concurrency",
            "keeps_state",
        ]
        error_messages = {
            NON_FIELD_ERRORS: {
                "unique_together": "That name is already in use. Give this one another, or edit that one."
            }
        }
        help_texts = {"base_url": "Empty for the provider's own. For Ollama, say, http://localhost:11434/v1"}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["settings"] = json.dumps(self.instance.settings) if self.instance.settings else ""
        if not (self.instance.sealed_key or self.instance.sealed_headers):
            del self.fields["forget"]
        self.is_service = self["provider"].value() == SERVICE
        if self.is_service:
            self._ask_for_service()

    def _ask_for_service(self) -> None:
        for name in _OF_MODELS:
            del self.fields[name]
        self.fields["name"].required = self.fields["base_url"].required = True
        self.fields["name"].help_text = "In results it is service/NAME."
        self.fields["base_url"].help_text = "Each turn is posted here. A key is sent as a bearer token."

    def clean_headers(self) -> str:
        lines: str = self.cleaned_data["headers"]
        try:
            read_headers(lines)
        except BadInput as error:
            raise forms.ValidationError(str(error)) from None
        return lines

    def clean_base_url(self) -> str:
        url: str = self.cleaned_data["base_url"]
        if url and (not is_url(url) or re.search(r"^[^/]*//[^/]*@|#", url)):
            raise forms.ValidationError("Give an http or https URL, with no password in it.")
        if unfilled := _UNFILLED.search(url):
            raise forms.ValidationError(f"Replace {unfilled[0]} with your own.")
        provider = PROVIDERS.get(self.cleaned_data.get("provider", ""))
        if provider and not (url or provider.url):
            raise forms.ValidationError(f"This provider needs a URL, such as {provider.example_url}")
        return url

    def clean_settings(self) -> dict[str, Any]:
        try:
            given = json.loads(self.cleaned_data["settings"] or "{}")
        except (ValueError, RecursionError):
            raise forms.ValidationError("This is not valid JSON.") from None
        try:
            if not isinstance(given, dict):
                raise BadInput("give a JSON object")
            check_settings(given)
        except BadInput as error:
            raise forms.ValidationError(str(error)) from None
        return given

    def clean(self) -> dict[str, Any]:
        super().clean()
        given = self.cleaned_data
        given["name"] = given.get("name") or given.get("model", "")
        if (given.get("input_price") is None) != (given.get("output_price") is None):
            self.add_error("output_price", "Give both prices, or neither.")
        forget, moved = given.get("forget", False), bool({"base_url", "provider"} & set(self.changed_data))
        if given.get("headers") or forget:
            self.instance.seal_headers(given.get("headers", ""))
        elif self.instance.sealed_headers and moved:
            self.add_error("headers", "Enter the headers again: saved ones are never sent to a new address.")
        try:
            self.instance.change_key(given.get("key", ""), given.get("key_variable", ""), forget, moved)
        except BadInput as error:
            self.add_error(error.field, f"{str(error).capitalize()}.")
        return given
