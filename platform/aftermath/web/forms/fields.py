"""A form field for choosing stored suites."""

from typing import Any

from django import forms

from aftermath.suites.models import BULK, Suite


class SuitesField(forms.ModelMultipleChoiceField):  # type: ignore[type-arg]
    widget = forms.CheckboxSelectMultiple
    default_error_messages = {"required": "Choose a suite."}

    def __init__(self) -> None:
        super().__init__(Suite.objects.defer(*BULK))

    def clean(self, value: Any) -> Any:
        try:
            return super().clean(value)
        except OverflowError:  # SQLite cannot even look for so large a number.
            raise forms.ValidationError("There is no such suite.") from None
