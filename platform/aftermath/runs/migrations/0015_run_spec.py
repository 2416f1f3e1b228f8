"""Keep each run's options and its gate's rules in one document, gathered from where earlier releases kept them."""

import json
from typing import Any

from django.db import migrations, models

from aftermath.database import JSONText

_COLUMNS = ("name", "seed", "repeats", "concurrency", "approver", "share_replies", "max_cost", "max_tokens")
_ATTACK = ("budget", "turns", "replays")


def _asked_settings(run: Any, rows: list[Any], endpoints: dict[str, Any]) -> dict[str, Any]:
    """Return the settings that were the run's own: every model was sent them, and some model's endpoint lacks them.

    A stored model that has since been removed tells nothing, as its settings are lost with it.
    """
    sent = [json.loads(row.settings) for row in rows]
    own = []
    for row in rows:
        lead = row.agent.split(",")[0]
        names = [name for name in (*endpoints, *run.stored_models.split()) if _asks(lead, name, row.program)]
        if not names or names[0] in endpoints:
            own.append(endpoints[names[0]] if names else {})
    return {
        name: value
        for name, value in (sent[0] if sent else {}).items()
        if all(each.get(name) == value for each in sent) and any(each.get(name) != value for each in own)
    }


def _asks(agent: str, model: str, program: str) -> bool:
    """A coding agent is named PROGRAM/PROVIDER/MODEL, or PROGRAM/MODEL if it knows one provider."""
    return agent == model or bool(program and agent.partition("/")[2] in (model, model.partition("/")[2]))


def gather(apps: Any, schema_editor: Any) -> None:
    def rows_of(model: str) -> Any:
        return apps.get_model(model).objects.using(schema_editor.connection.alias)

    runs, gates, attackers = rows_of("runs.Run"), rows_of("runs.ReleaseGate"), rows_of("attacks.Attacker")
    endpoints = {f"{each.provider}/{each.name}": each.settings for each in rows_of("endpoints.Endpoint")}
    for key in list(runs.exclude(kind="replay").values_list("pk", flat=True)):
        run = runs.get(pk=key)
        rows, chosen = list(run.configurations.order_by("pk")), json.loads(run.asked)
        run.spec = {
            **{name: getattr(run, name) for name in _COLUMNS},
            **{"cases" if name == "only" else name: value for name, value in chosen.items()},
            "agents": list(dict.fromkeys(row.agent for row in rows)),
            "mediators": list(dict.fromkeys(row.mediator for row in rows)),
            "systems": {row.system.rpartition("@")[0]: row.system_text for row in rows if row.system},
            "settings": _asked_settings(run, [row for row in rows if row.kind == "model"], endpoints),
        }
        if gate := gates.filter(run=run).first():
            run.spec |= json.loads(gate.rules)
        if attacker := attackers.filter(run=run).first():
            run.spec |= {"attacker": attacker.name, **{name: getattr(attacker, name) for name in _ATTACK}}
        run.save(update_fields=["spec"])
    gates.filter(baseline="").delete()
    if schema_editor.connection.vendor == "postgresql":
        # A table cannot be altered while checks of its changed rows are pending.
        schema_editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0014_kinds_of_run"),
        ("attacks", "0001_initial"),
        ("endpoints", "0006_guardrails"),
    ]

    operations = [
        migrations.AddField("run", "spec", JSONText(default=dict)),
        migrations.RunPython(gather),
        migrations.RemoveField("run", "asked"),
        migrations.RemoveField("releasegate", "rules"),
        migrations.AlterField("releasegate", "baseline", models.TextField()),
    ]
