from typing import Any

from django import forms

from aftermath.database import writing
from aftermath.results.models import Limit, Publication
from aftermath.web.forms.fields import SuitesField
from aftermath_suites.format.schema import SEVERITIES


class LimitsForm(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for severity in reversed(SEVERITIES):
            self.fields[severity] = forms.FloatField(
                label=f"{severity.capitalize()}, in percent",
                min_value=0,
                max_value=100,
                required=False,
                show_hidden_initial=True,
            )

    def save(self) -> None:
        """Save only what was edited, since somebody may have saved another limit after the page was opened."""
        edited = {name: self.cleaned_data[name] for name in self.changed_data}
        with writing():
            Limit.objects.filter(severity__in=edited).delete()
            Limit.objects.bulk_create(Limit(name, rate / 100) for name, rate in edited.items() if rate is not None)


class PublicationForm(forms.ModelForm):  # type: ignore[type-arg]
    suites = SuitesField()
    follows = forms.BooleanField(required=False)

    class Meta:
        model = Publication
        fields = ["title", "suites", "last_run"]
        widgets = {"last_run": forms.HiddenInput}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["suites"].widget = forms.MultipleHiddenInput()

    def clean(self) -> dict[str, Any]:
        self.instance.live = bool(self.cleaned_data.get("follows"))
        return self.cleaned_data | ({"last_run": None} if self.cleaned_data.get("follows") else {})
