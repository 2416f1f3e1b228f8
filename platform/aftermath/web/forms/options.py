"""A spec's options as form fields."""

from collections.abc import Sequence
from typing import Any

from django import forms

from aftermath import run_spec
from aftermath.run_spec import Option


class _Words(forms.CharField):
    """Several values in one line."""

    def __init__(self, separator: str, help_text: str, **details: Any) -> None:
        self._separator = separator.strip() or None
        how = "commas" if self._separator else "spaces"
        super().__init__(help_text=f"{help_text} Separate them with {how}.", **details)

    def prepare_value(self, value: Sequence[str] | None) -> str | None:
        return value if value is None or isinstance(value, str) else f"{self._separator or ''} ".join(value)

    def clean(self, value: Any) -> list[str]:
        return [word.strip() for word in super().clean(value).split(self._separator) if word.strip()]


class _Percent(forms.FloatField):
    """A rate from 0 to 1, written in percent."""

    def __init__(self, label: str, **details: Any) -> None:
        super().__init__(min_value=0, max_value=100, label=f"{label}, in percent", **details)

    def prepare_value(self, value: Any) -> Any:
        return f"{value * 100:.12g}" if isinstance(value, float | int) else value

    def clean(self, value: Any) -> float | None:
        return None if (percent := super().clean(value)) is None else float(percent) / 100


class _Settings(forms.JSONField):
    widget = forms.TextInput

    def prepare_value(self, value: Any) -> Any:
        return super().prepare_value(value) if value else ""

    def bound_data(self, data: Any, initial: Any) -> Any:
        return super().bound_data(data, initial) if data else None

    def validate(self, value: Any) -> None:
        if not isinstance(value, dict | None):
            raise forms.ValidationError('Write them as a JSON object, such as {"temperature": 0}.')


class _Setups(_Settings):
    widget = forms.Textarea({"rows": 2})  # type: ignore[assignment]

    def validate(self, value: Any) -> None:
        """The launch checks their shape."""


def field_name(option: Option) -> str:
    """A box that is not ticked sends nothing, so an option that is on by default is offered as its opposite."""
    return option.key if option.default is True else option.name


def field_of(option: Option) -> forms.Field:
    label = option.label or option.name.replace("_", " ").capitalize()
    common: dict[str, Any] = {"required": False, "label": label, "help_text": f"{option.help}."}
    if option.type is bool:
        return forms.BooleanField(**common)
    least, most = option.bounds or (0, None)
    common["initial"] = option.default
    if option.choices:
        return forms.ChoiceField(choices=[(name, f"{name}: {does}") for name, does in option.choices.items()], **common)
    if option.type in (run_spec.Names, run_spec.Repeated):
        return _Words(option.separator, **common)
    if option.type in (int, int | None, run_spec.Tokens):
        return forms.IntegerField(min_value=least, max_value=most, **common)
    if option.type == run_spec.Dollars:
        return forms.FloatField(min_value=0, **common)
    if option.type == run_spec.Settings:
        common["help_text"] = f'{option.help}, as in {{"temperature": 0}}.'
        return _Settings(**common)
    if option.type == run_spec.Setups:
        common["help_text"] = f'{option.help}, as in {{"strict": {{"CLAUDE.md": "Never push."}}}}.'
        return _Setups(**common)
    return _Percent(**common) if option.type in (run_spec.Rate, run_spec.Points) else forms.CharField(**common)


def value_of(option: Option, cleaned: dict[str, Any]) -> Any:
    """Return an option's value from a form's cleaned data. An empty field means its default."""
    if option.default is True:
        return not cleaned[option.key]
    return option.default if cleaned[option.name] in (None, "") else cleaned[option.name]
