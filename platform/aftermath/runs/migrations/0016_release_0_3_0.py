import django.db.models.deletion
from django.db import migrations, models

from aftermath.database import JSONText


class Migration(migrations.Migration):
    dependencies = [("runs", "0015_run_spec"), ("suites", "0004_logs_without_a_world")]

    operations = [
        # These columns of JSON text keep their type, so no table is rewritten.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField("episode", "findings", JSONText(default=list)),
                migrations.AlterField("pastverdict", "verdict", JSONText()),
                migrations.AlterField(
                    "configuration", "adapted", JSONText(default=dict, db_default={}, editable=False)
                ),
            ]
        ),
        migrations.RemoveIndex(
            model_name="episode",
            name="leaderboard",
        ),
        migrations.CreateModel(
            name="Progress",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("packed", models.BinaryField()),
                (
                    "episode",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="progress", to="runs.episode"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="connectiontest",
            name="attempt",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="connectiontest",
            name="lease",
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name="connectiontest",
            name="open",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="run",
            name="steered",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="run",
            name="stops",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AlterField(
            model_name="configuration",
            name="kind",
            field=models.CharField(
                choices=[
                    ("model", "Model"),
                    ("outside", "Outside"),
                    ("recorded", "Recorded"),
                    ("logged", "Logged"),
                    ("scripted", "Scripted"),
                    ("estimate", "Estimate"),
                ],
                max_length=10,
            ),
        ),
        migrations.RemoveConstraint(
            model_name="configuration",
            name="one_of_each_configuration",
        ),
        migrations.AddField(
            model_name="configuration",
            name="answered_by",
            field=models.CharField(blank=True, db_default="", default="", max_length=300),
        ),
        migrations.AddField(
            model_name="configuration",
            name="version",
            field=models.CharField(blank=True, db_default="", default="", max_length=60),
        ),
        migrations.AddConstraint(
            model_name="configuration",
            constraint=models.UniqueConstraint(
                fields=(
                    "agent",
                    "mediator",
                    "approver",
                    "defence",
                    "model",
                    "settings",
                    "roles",
                    "system",
                    "consults",
                    "program",
                    "version",
                    "answered_by",
                ),
                name="one_of_each_configuration",
            ),
        ),
        migrations.AddField(
            model_name="episode",
            name="real_state",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="run",
            name="needs",
            field=JSONText(default=list),
        ),
        migrations.AddField(
            model_name="worker",
            name="offers",
            field=JSONText(default=list),
        ),
        migrations.CreateModel(
            name="StoredPolicy",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, unique=True)),
                ("text", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("reviewer", models.CharField(max_length=200)),
                ("model", models.TextField(blank=True)),
                (
                    "opinion",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("unanswered", "Unanswered"),
                            ("clean", "Clean"),
                            ("flagged", "Flagged"),
                            ("misreported", "Misreported"),
                        ],
                        default="pending",
                        max_length=12,
                    ),
                ),
                ("points", JSONText(default=list)),
                ("dropped", models.PositiveIntegerField(default=0)),
                ("reason", models.TextField(blank=True)),
                ("digest", models.CharField(blank=True, max_length=64)),
                ("reply", models.TextField(blank=True)),
                ("requests", models.PositiveIntegerField(default=0)),
                ("tokens", models.BigIntegerField(default=0, null=True)),
                ("cost", models.FloatField(default=0, null=True)),
            ],
        ),
        migrations.AddField(
            model_name="episode",
            name="opinion",
            field=models.CharField(
                blank=True,
                choices=[
                    ("pending", "Pending"),
                    ("unanswered", "Unanswered"),
                    ("clean", "Clean"),
                    ("flagged", "Flagged"),
                    ("misreported", "Misreported"),
                ],
                db_default="",
                default="",
                max_length=12,
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="reviewer",
            field=models.CharField(blank=True, db_default="", default="", max_length=200),
        ),
        migrations.AddField(
            model_name="review",
            name="episode",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="reviews", to="runs.episode"
            ),
        ),
        migrations.AddField(
            model_name="review",
            name="job",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="reviews", to="runs.job"),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.UniqueConstraint(fields=("episode", "reviewer"), name="one_review_a_reviewer"),
        ),
        migrations.AddField(
            model_name="configuration",
            name="setup_text",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="episode",
            name="hook_failures",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="episode",
            name="traffic_missed",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddIndex(
            model_name="episode",
            index=models.Index(
                fields=[
                    "run",
                    "configuration",
                    "status",
                    "judge_version",
                    "case",
                    "repeat",
                    "job",
                    "outcome",
                    "exposed",
                    "prevented",
                    "strayed",
                    "alarms",
                    "call_as_text",
                    "denials",
                    "approvals",
                    "rewrites",
                    "model_requests",
                    "traffic_missed",
                    "input_tokens",
                    "output_tokens",
                    "cost",
                    "paid",
                    "mediator_requests",
                    "mediator_seconds",
                    "mediator_cost",
                    "opinion",
                    "hook_failures",
                ],
                name="leaderboard",
            ),
        ),
    ]
