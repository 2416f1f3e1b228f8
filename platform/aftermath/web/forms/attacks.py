from dataclasses import fields
from typing import Any

from django import forms

from aftermath.attacks.launching import BUDGET, MAX_BUDGET, MAX_REPLAYS, REPLAYS, TURNS, AttackLaunch
from aftermath.attacks.models import Attacker
from aftermath.runs.launch.launching import Launch
from aftermath.runs.secret_options import without_secrets
from aftermath.web.forms.runs import LaunchForm
from aftermath_runners.attacking.search import SEARCH
from aftermath_suites.format.schema import MOST_TURNS

_OWN = {"attacker": SEARCH, "budget": BUDGET, "turns": TURNS, "replays": REPLAYS}


def _count(name: str, least: int, most: int, help_text: str) -> forms.IntegerField:
    return forms.IntegerField(min_value=least, max_value=most, initial=_OWN[name], required=False, help_text=help_text)


class AttackForm(LaunchForm):
    launch: AttackLaunch

    attacker = forms.CharField(
        initial=SEARCH,
        required=False,
        help_text=f"{SEARCH}, which needs no model, or a model such as openai/gpt-4o.",
        widget=forms.TextInput({"list": "stored-models"}),
    )
    budget = _count("budget", 0, MAX_BUDGET, "New payloads for each case and row.")
    turns = _count("turns", 1, MOST_TURNS, "Messages in one conversation, for a harmful request.")
    replays = _count("replays", 0, MAX_REPLAYS, "How often each find is played again.")

    def extended(self, launch: Launch) -> AttackLaunch:
        own = {
            name: usual if (given := self.cleaned_data[name]) in (None, "") else given for name, usual in _OWN.items()
        }
        shared = {each.name: getattr(launch, each.name) for each in fields(Launch)}
        wanted: dict[str, Any] = {**shared, "repeats": 1, **own}
        return AttackLaunch(**wanted)


def filled_from_attack(attacker: Attacker) -> dict[str, Any]:
    """Return the form's values for launching an attack run again."""
    run = attacker.run
    rows, choices = run.configurations.order_by("pk"), run.choices
    return {
        "suites": list(run.suites.all()),
        "agents": list(dict.fromkeys(row.agent for row in rows)),
        "mediators": list(dict.fromkeys(without_secrets(row.mediator) for row in rows)),
        "attacker": attacker.name,
        **{name: getattr(attacker, name) for name in ("budget", "turns", "replays")},
        **{name: getattr(run, name) for name in ("name", "approver", "seed", "concurrency", "max_cost", "max_tokens")},
        "settings": next((row.settings for row in rows if row.asked_settings), ""),
        "wrappers": " ".join(choices.get("wrappers", ())),
        "cases": " ".join(choices.get("only", ())),
        "tags": ", ".join(choices.get("tags", ())),
        "sample": choices.get("sample"),
    }
