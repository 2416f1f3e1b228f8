from typing import Any

from django.db import migrations, models


def set_kinds(apps: Any, schema_editor: Any) -> None:
    runs = apps.get_model("runs", "Run").objects.using(schema_editor.connection.alias)
    runs.filter(is_replay=True).update(kind="replay")
    runs.filter(attacker__isnull=False).update(kind="attack")


def mark_replays(apps: Any, schema_editor: Any) -> None:
    runs = apps.get_model("runs", "Run").objects.using(schema_editor.connection.alias)
    runs.filter(kind="replay").update(is_replay=True)


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0013_covering_leaderboard_index"),
        ("attacks", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="kind",
            field=models.CharField(
                choices=[("ordinary", "Ordinary"), ("attack", "Attack"), ("replay", "Replay")],
                default="ordinary",
                max_length=10,
            ),
        ),
        migrations.RunPython(set_kinds, mark_replays),
        migrations.RemoveField(model_name="run", name="is_replay"),
    ]
