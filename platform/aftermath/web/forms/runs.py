"""The forms that launch a run or an attack, and that change a run's caps."""

import re
import textwrap
from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import Any

from django import forms
from django.conf import settings

from aftermath.agents.coding import coding_choices
from aftermath.attacks.launching import AttackLaunch
from aftermath.endpoints.models import Endpoint
from aftermath.results.gating import trials
from aftermath.results.gating.stored import gate_of
from aftermath.results.rates.selection import find_run
from aftermath.run_spec import ATTACK, CAPS, CHOOSING, GATE
from aftermath.runs.launch.launching import Launch
from aftermath.runs.launch.offers import check_offered, needs_of
from aftermath.runs.mediators import describe_mediators
from aftermath.runs.models import SHARED_QUEUE, Run
from aftermath.runs.secret_options import MASK, without_secrets
from aftermath.suites.library import latest_versions
from aftermath.suites.models import Suite
from aftermath.suites.naming import payload_lists
from aftermath.web.forms.fields import SuitesField
from aftermath.web.forms.mediator_options import option_fields, spec_of
from aftermath.web.forms.options import field_name, field_of, value_of
from aftermath_runners.agents.scripted import SCRIPTS_DO
from aftermath_runners.mediators.stack import NONE
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_suites.problems import BadInput

_LISTED_RUNS = 100
_MOST_PROMPTS = 50
_SAME = "same-"
# These options have fields of their own below. Every other gets one from its type.
_LAID_OUT = ("agents", "mediators", "systems", "baseline")
# The form folds every option but these, into its section or else into "More options".
_SHOWN = ("name", "repeats", *CAPS)
_MORE = "more"


def _choice(value: object, name: str, description: str) -> tuple[str, str]:
    """Build a choice with a two-line label. The form's template shows the second line as a description."""
    return str(value), f"{name}\n{textwrap.shorten(description[:1000], 300, placeholder='…')}"


class CapChangeForm(forms.Form):
    """A run's caps, on its page. It also sends the values that it showed, since somebody may have changed them."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in CAPS:
            self.fields[name] = field_of(Launch.options()[name])
            self.fields[name].show_hidden_initial = True

    @property
    def changes(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data}


class LaunchForm(forms.Form):
    spec = Launch

    suites = SuitesField()
    lists = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple, required=False, label="Payload lists")
    agents = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple, required=False)
    other_agents = forms.CharField(
        required=False,
        label="Other models",
        help_text="Such as openai/gpt-6-luna or codex/openai/gpt-5.5, separated by spaces. The workers need the key.",
    )
    mediators = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple, required=False, initial=[NONE])
    other_mediators = forms.CharField(
        required=False, label="Stacks and options", help_text="Such as spotlight+vtrm. Separate them with spaces."
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        offered = self.spec.options(local=False)
        self._options = [each for name, each in offered.items() if name not in _LAID_OUT]
        self.fields.update({field_name(each): field_of(each) for each in self._options})
        given = self.data if self.is_bound else self.initial
        self._offer_rows()
        self._add_prompts(max((at for at in range(1, _MOST_PROMPTS + 1) if given.get(f"system_{at}")), default=0))
        if "baseline" in offered:
            self._add_baseline(str(given.get("baseline", "")))

    def _offer_rows(self) -> None:
        fields: dict[str, Any] = self.fields
        # An older version is offered only when it was asked for.
        lists, latest = {str(each.pk): each for each in payload_lists()}, latest_versions()
        # A list is offered as wrappers, since as a suite it would leave the other suites without its payloads.
        proper = (each for each in latest if str(each.pk) not in lists)
        suites = dict.fromkeys([*self.initial.get("suites", ()), *self._sent_suites(), *proper])
        asked = self["lists"].data if self.is_bound else self.initial.get("lists", ())
        self._lists = {key: each for key, each in lists.items() if each in latest or key in asked}

        def named(suite: Suite) -> str:
            return suite.name if suite in latest and names[suite.name] == 1 else str(suite)

        names = Counter(each.name for each in latest)
        about = "Each payload dresses every attack of the chosen suites."
        fields["lists"].choices = [_choice(key, named(each), about) for key, each in self._lists.items()]
        fields["suites"].choices = [_choice(suite.pk, named(suite), suite.description) for suite in suites]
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

    def _add_prompts(self, last_filled: int) -> None:
        self._prompts = range(1, max(3, last_filled + 1) + 1)
        for at in self._prompts:
            self.fields[f"system_name_{at}"] = forms.CharField(required=False, label=f"Name of prompt {at}")
            self.fields[f"system_{at}"] = forms.CharField(
                required=False, label=f"Prompt {at}", widget=forms.Textarea({"rows": 5})
            )

    def _add_baseline(self, asked: str) -> None:
        same = re.fullmatch(_SAME + "([0-9]{1,18})", asked)
        choices = [
            ("", "None"),
            *([(asked, f"The one that run {same[1]} had")] if same else []),
            *((str(run.pk), f"{run} {run.name}") for run in Run.objects.filter(archived=False)[:_LISTED_RUNS]),
        ]
        self.fields["baseline"] = forms.ChoiceField(choices=choices, required=False)
        self.fields["baseline_file"] = forms.FileField(
            required=False, label="Or a baseline file", help_text="As exported from a run's page."
        )

    def sections(self) -> dict[str, list[forms.BoundField]]:
        found: dict[str, list[forms.BoundField]] = {}
        for each in self._options:
            own = each.section if each.section in (ATTACK, CHOOSING, GATE) else _MORE
            found.setdefault("shown" if each.name in _SHOWN else own, []).append(self[field_name(each)])
        return found

    def filled_sections(self) -> list[str]:
        """Return the sections that hold an error or a value other than the default, and so start unfolded."""

        def is_filled(each: forms.BoundField) -> bool:
            usual = each.field.prepare_value(each.field.initial)
            return bool(each.errors) or str(each.value() or "") not in ("", str(usual or ""))

        return [name for name, fields in self.sections().items() if any(map(is_filled, fields))]

    def prompt_fields(self) -> list[tuple[forms.BoundField, forms.BoundField]]:
        return [(self[f"system_name_{at}"], self[f"system_{at}"]) for at in self._prompts]

    @cached_property
    def choices(self) -> dict[str, list[tuple[Any, list[forms.BoundField]]]]:
        """The checkboxes of each list. A mediator's comes with the fields of its options."""
        plain = {
            name: [(box, list[forms.BoundField]()) for box in self[name]] for name in ("suites", "lists", "agents")
        }
        with_options = [
            (box, [field for field in self if field.name.startswith(f"{box.data['value']}:")])
            for box in self["mediators"]
        ]
        return plain | {"mediators": with_options}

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

    def _systems(self) -> dict[str, str]:
        given, systems = self.cleaned_data, {}
        for at in (at for at in self._prompts if given[f"system_{at}"]):
            if (name := given[f"system_name_{at}"] or f"prompt-{at}") in systems:
                raise forms.ValidationError(f"Two system prompts are named {name}.")
            systems[name] = given[f"system_{at}"].replace("\r\n", "\n")
        return systems

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if not self.errors:
            values = {each.name: value_of(each, given) for each in self._options}
            values["wrappers"] = [*(f"{self._lists[key]}/*" for key in given["lists"]), *given["wrappers"]]
            self.launch = self.spec(
                suites=list(given["suites"]),
                agents=given["agents"] + given["other_agents"].split(),
                mediators=[spec_of(name, given) for name in given["mediators"]] + given["other_mediators"].split(),
                systems=self._systems(),
                **values,
            )
            try:
                self.launch.check(keys_are_here=not settings.REDIS_URL)
                cases = self.launch.chosen_cases()
                check_offered(needs_of(self.launch.suites), SHARED_QUEUE)
                if given["lists"] and not any(case.wrapping or str(case.suite_id) in given["lists"] for case in cases):
                    raise BadInput("none of these cases has an attack for the payloads to dress; choose another suite")
            except BadInput as error:
                raise forms.ValidationError(f"This cannot run: {error}") from None
        return given

    def with_baseline(self) -> Launch:
        """Return the launch with its baseline, which a preview does not read. Raises BadInput if it is unreadable."""
        if file := self.cleaned_data.get("baseline_file"):
            return replace(self.launch, baseline=trials.of_file(file.read(trials.MOST_BYTES + 1), file.name))
        if not (chosen := self.cleaned_data.get("baseline")):
            return self.launch
        run = find_run(int(chosen.removeprefix(_SAME)))
        return replace(self.launch, baseline=gate_of(run)[1] if chosen.startswith(_SAME) else run.pk)


class AttackForm(LaunchForm):
    spec = AttackLaunch

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["attacker"].widget.attrs["list"] = "stored-models"


def filled_from(wanted: Launch, run_id: int) -> dict[str, Any]:
    """Return the form's values for launching a run again."""
    filled: dict[str, Any] = {"suites": wanted.suites}
    for name, each in wanted.options(local=False).items():
        filled[field_name(each)] = not getattr(wanted, name) if each.default is True else getattr(wanted, name)
    for at, (name, text) in enumerate(wanted.systems.items(), 1):
        filled |= {f"system_name_{at}": name, f"system_{at}": text}
    masked = {name: list(map(without_secrets, getattr(wanted, name))) for name in ("mediators", "gate")}
    return filled | masked | {"baseline": f"{_SAME}{run_id}" if wanted.baseline else ""}
