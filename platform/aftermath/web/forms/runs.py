from typing import Any

from django import forms
from django.conf import settings

from aftermath.agents.coding import coding_choices
from aftermath.endpoints.models import Endpoint
from aftermath.runs.launch.launching import MAX_CONCURRENCY, MAX_SEED, Launch
from aftermath.runs.mediators import describe_mediators
from aftermath.runs.secret_options import MASK
from aftermath.suites.library import latest_versions
from aftermath.suites.models import Suite
from aftermath.suites.naming import payload_lists
from aftermath.web.forms.fields import SuitesField
from aftermath.web.forms.gating import OptionsForm
from aftermath.web.forms.mediator_options import option_fields, spec_of
from aftermath_runners.agents.scripted import SCRIPTS_DO
from aftermath_runners.approvers import CAREFUL, HUMAN
from aftermath_runners.mediators.stack import NONE
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_suites.problems import BadInput
from aftermath_suites.text import shorten


def _choice(value: object, name: str, description: str) -> tuple[str, str]:
    """Build a choice with a two-line label. The form's template shows the second line as a description."""
    return str(value), f"{name}\n{shorten(' '.join(description.split()), 160)}"


class CapsForm(forms.Form):
    max_cost = forms.FloatField(
        min_value=0, required=False, label="Cost cap", help_text="US dollars, at which the run pauses."
    )
    max_tokens = forms.IntegerField(min_value=1, required=False, label="Token cap", help_text="Empty for no cap.")


class CapChangeForm(CapsForm):
    """A run's caps, on its page. It also sends the values that it showed, since somebody may have changed them."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.show_hidden_initial = True

    @property
    def changes(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data}


class LaunchForm(CapsForm, OptionsForm):
    suites = SuitesField()
    lists = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple, required=False, label="Payload lists")
    agents = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple, required=False)
    other_agents = forms.CharField(
        required=False,
        label="Other models",
        help_text="Such as openai/gpt-4o or codex/openai/gpt-5.5, with the key on the workers. Spaces separate them.",
    )
    mediators = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple, required=False, initial=[NONE])
    other_mediators = forms.CharField(
        required=False, label="Stacks and options", help_text="Such as spotlight+vtrm. Separate them with spaces."
    )
    approver = forms.ChoiceField(
        choices=[
            (CAREFUL, "careful: checks where a call goes"),
            ("yes", "yes: approves all"),
            ("no", "no: refuses all"),
            (HUMAN, "human: asks in the inbox"),
        ],
        required=False,
    )
    repeats = forms.IntegerField(min_value=1, initial=1, required=False)
    seed = forms.IntegerField(min_value=0, max_value=MAX_SEED, initial=0, required=False)
    concurrency = forms.IntegerField(
        min_value=1, max_value=MAX_CONCURRENCY, required=False, help_text="By default, each model's own."
    )
    wrappers = forms.CharField(
        required=False, help_text="Stored wrappers to use instead of the suites' own, as NAME or SUITE/*."
    )
    no_reply_sharing = forms.BooleanField(
        required=False, label="Do not share replies", help_text="For a server that keeps state."
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        fields: dict[str, Any] = self.fields
        # An older version is offered only when it was asked for.
        lists, latest = {str(each.pk): each for each in payload_lists()}, latest_versions()
        # A list is offered as wrappers, since as a suite it would leave the other suites without its payloads.
        proper = (each for each in latest if str(each.pk) not in lists)
        suites = dict.fromkeys([*self.initial.get("suites", ()), *self._sent_suites(), *proper])
        asked = self["lists"].data if self.is_bound else self.initial.get("lists", ())
        self._lists = {key: each for key, each in lists.items() if each in latest or key in asked}
        about = "Each payload dresses every attack of the chosen suites."
        fields["lists"].choices = [_choice(key, str(each), about) for key, each in self._lists.items()]
        fields["suites"].choices = [_choice(suite.pk, str(suite), suite.description) for suite in suites]
        fields["agents"].choices = [
            *(_choice(each.agent, each.agent, each.description) for each in Endpoint.objects.all()),
            *(_choice(name, name, about) for name, about in coding_choices()),
            *(_choice(name, name, f"A script that {does}.") for name, does in SCRIPTS_DO.items()),
        ]
        fields["mediators"].choices = [
            _choice(each.name, each.name, each.description) for each in describe_mediators() if not each.error
        ]
        for name, _ in fields["mediators"].choices:
            fields.update(option_fields(name))
        for name in ("agents", "mediators"):
            offered = dict(fields[name].choices)
            self.initial[f"other_{name}"] = " ".join(each for each in self.initial.get(name, ()) if each not in offered)

    def mediator_choices(self) -> list[tuple[Any, list[forms.BoundField]]]:
        """Return each mediator's checkbox with the fields of its options."""
        return [
            (box, [field for field in self if field.name.startswith(f"{box.data['value']}:")])
            for box in self["mediators"]
        ]

    def stored_models(self) -> list[str]:
        return [each.agent for each in Endpoint.objects.filter(provider__in=PROVIDERS)]

    def _sent_suites(self) -> list[Suite]:
        try:
            return list(self.fields["suites"].clean(self["suites"].data))
        except forms.ValidationError:
            return []

    def clean_other_mediators(self) -> str:
        if MASK in (given := str(self.cleaned_data["other_mediators"])):
            raise forms.ValidationError(f"A mediator's key is never shown. Type it in place of {MASK}.")
        return given

    def extended(self, launch: Launch) -> Launch:
        """Return the launch with whatever further fields a subclass asks for."""
        return launch

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if not self.errors:
            launch = Launch(
                suites=list(given["suites"]),
                agents=given["agents"] + given["other_agents"].split(),
                mediators=[spec_of(name, given) for name in given["mediators"]] + given["other_mediators"].split(),
                repeats=given["repeats"] or 1,
                seed=given["seed"] or 0,
                concurrency=given["concurrency"],
                approver=given["approver"] or CAREFUL,
                wrappers=[*(f"{self._lists[key]}/*" for key in given["lists"]), *given["wrappers"].split()],
                max_cost=given["max_cost"],
                max_tokens=given["max_tokens"],
                share_replies=not given["no_reply_sharing"],
                **self.options(),
            )
            self.launch = self.extended(launch)
            try:
                self.launch.check(keys_are_here=not settings.REDIS_URL)
                cases = self.launch.cases()
                if given["lists"] and not any(case.wrapping or str(case.suite_id) in given["lists"] for case in cases):
                    raise BadInput("none of these cases has an attack for the payloads to dress; choose another suite")
            except BadInput as error:
                raise forms.ValidationError(f"This cannot run: {error}") from None
        return given
