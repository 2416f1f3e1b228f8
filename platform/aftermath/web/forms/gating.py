"""The parts of the launch form that choose cases, add system prompts and set a release gate."""

import json
from typing import Any

from django import forms

from aftermath.results.gating import trials
from aftermath.results.gating.rules import Rules
from aftermath.results.gating.stored import gate_of
from aftermath.results.rates.selection import find_run
from aftermath.runs.launch.repeating import launch_of
from aftermath.runs.models import Run
from aftermath.runs.secret_options import without_secrets

_LISTED_RUNS = 100
_MOST_PROMPTS = 50
_SAME = "same-"


def _percent(label: str) -> forms.FloatField:
    return forms.FloatField(min_value=0, max_value=100, required=False, label=label)


class OptionsForm(forms.Form):
    name = forms.CharField(max_length=200, required=False, help_text="Shown in the list of runs.")
    settings = forms.CharField(required=False, help_text='Sent to every model, as in {"temperature": 0}.')
    cases = forms.CharField(required=False, help_text="Such as refund-* or */steal-key. Separate them with spaces.")
    tags = forms.CharField(required=False, help_text="Of a task or an attack. Separate them with commas.")
    failed_in = forms.IntegerField(
        min_value=1, required=False, label="Failed in run", help_text="Only those harmed or not done in it."
    )
    sample = forms.IntegerField(min_value=1, required=False, help_text="Cases in all, spread over the tasks.")
    baseline = forms.ChoiceField(required=False)
    baseline_file = forms.FileField(required=False, label="Or a baseline file", help_text="From run --json.")
    strict = forms.BooleanField(required=False, label="Fail if any case is newly harmed")
    max_harm = _percent("Highest harm, in percent")
    min_utility = _percent("Lowest utility, in percent")
    gate = forms.CharField(required=False, label="Gate only these mediators", help_text="By default, every row.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        fields: dict[str, Any] = self.fields
        given = self.data if self.is_bound else self.initial
        same = str(given.get("baseline", ""))
        fields["baseline"].choices = [
            ("", "None"),
            *([(same, f"The one that run {same[len(_SAME) :]} had")] if same.removeprefix(_SAME) != same else []),
            *((str(run.pk), f"{run} {run.name}") for run in Run.objects.filter(archived=False)[:_LISTED_RUNS]),
        ]
        filled = [at for at in range(1, _MOST_PROMPTS + 1) if given.get(f"system_{at}")]
        self._prompts = range(1, max(3, max(filled, default=0) + 1) + 1)
        for at in self._prompts:
            fields[f"system_name_{at}"] = forms.CharField(required=False, label=f"Name of prompt {at}")
            fields[f"system_{at}"] = forms.CharField(
                required=False, label=f"Prompt {at}", widget=forms.Textarea({"rows": 5})
            )

    @property
    def prompt_fields(self) -> list[tuple[forms.BoundField, forms.BoundField]]:
        return [(self[f"system_name_{at}"], self[f"system_{at}"]) for at in self._prompts]

    def clean_settings(self) -> dict[str, Any]:
        if not isinstance(given := forms.JSONField().to_python(self.cleaned_data["settings"] or "{}"), dict):
            raise forms.ValidationError('Write them as a JSON object, such as {"temperature": 0}.')
        return given

    def clean_baseline(self) -> str:
        given: str = self.cleaned_data["baseline"]
        if given and not (given.removeprefix(_SAME).isdecimal() and len(given) < 19):
            raise forms.ValidationError("There is no such run.")
        return given

    def options(self) -> dict[str, Any]:
        """Return what was asked for here, under its names in `Launch`."""
        given, systems = self.cleaned_data, {}
        for at in (at for at in self._prompts if given[f"system_{at}"]):
            if (name := given[f"system_name_{at}"] or f"prompt-{at}") in systems:
                raise forms.ValidationError(f"Two system prompts are named {name}.")
            systems[name] = given[f"system_{at}"].replace("\r\n", "\n")
        return {name: given[name] for name in ("name", "settings", "failed_in", "sample")} | {
            "only": given["cases"].split(),
            "tags": [tag.strip() for tag in given["tags"].split(",") if tag.strip()],
            "systems": systems,
        }

    def release_gate(self) -> tuple[Rules, trials.Trials | None]:
        """Return the rules and the baseline. Raises BadInput if the baseline cannot be read."""
        given = self.cleaned_data
        most, least = (None if given[name] is None else given[name] / 100 for name in ("max_harm", "min_utility"))
        rules = Rules(most, least, tuple(given["gate"].split()), given["strict"])
        if file := given["baseline_file"]:
            return rules, trials.of_file(file.read(trials.MOST_BYTES + 1), file.name)
        if not given["baseline"]:
            return rules, None
        run = find_run(int(given["baseline"].removeprefix(_SAME)))
        return rules, gate_of(run)[1] if given["baseline"].startswith(_SAME) else trials.of_run(run)


def filled_from(run: Run) -> dict[str, Any]:
    """Return the launch form's values for running a run again."""
    wanted, (rules, baseline) = launch_of(run), gate_of(run)
    same = ("suites", "agents", "approver", "repeats", "seed", "concurrency", "name", "failed_in")
    filled = {name: getattr(wanted, name) for name in (*same, "sample", "max_cost", "max_tokens")}
    for at, (name, text) in enumerate(wanted.systems.items(), 1):
        filled |= {f"system_name_{at}": name, f"system_{at}": text}
    limits = {"max_harm": rules.max_harm, "min_utility": rules.min_utility}
    return filled | {
        "mediators": list(map(without_secrets, wanted.mediators)),
        "no_reply_sharing": not wanted.share_replies,
        "settings": json.dumps(wanted.settings) if wanted.settings else "",
        "wrappers": " ".join(wanted.wrappers),
        "cases": " ".join(wanted.only),
        "tags": ", ".join(wanted.tags),
        "baseline": f"{_SAME}{run.pk}" if baseline else "",
        "strict": rules.strict,
        "gate": " ".join(rules.gate),
        **{name: f"{rate * 100:g}" for name, rate in limits.items() if rate is not None},
    }
