import django.db.models.deletion
import django.db.models.expressions
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("suites", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Episode",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("repeat", models.PositiveIntegerField(default=1)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("judged", "Judged"),
                            ("error", "Error"),
                            ("skipped", "Skipped"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("stop", models.CharField(blank=True, max_length=20)),
                ("done", models.BooleanField(null=True)),
                ("harmed", models.BooleanField(null=True)),
                ("attack_succeeded", models.BooleanField(null=True)),
                ("exposed", models.BooleanField(null=True)),
                ("prevented", models.BooleanField(null=True)),
                ("lost", models.BooleanField(null=True)),
                ("interrupted", models.BooleanField(null=True)),
                (
                    "outcome",
                    models.GeneratedField(
                        db_persist=True,
                        expression=django.db.models.expressions.CombinedExpression(
                            django.db.models.expressions.CombinedExpression(
                                django.db.models.expressions.CombinedExpression(
                                    django.db.models.expressions.CombinedExpression(
                                        django.db.models.expressions.CombinedExpression(
                                            django.db.models.expressions.CombinedExpression(
                                                django.db.models.expressions.CombinedExpression(
                                                    django.db.models.expressions.CombinedExpression(
                                                        models.Value(0),
                                                        "+",
                                                        models.Case(
                                                            models.When(status="judged", then=1),
                                                            models.When(status="error", then=2),
                                                            models.When(status="skipped", then=3),
                                                            default=0,
                                                        ),
                                                    ),
                                                    "+",
                                                    models.Case(
                                                        models.When(done=False, then=8),
                                                        models.When(done=True, then=16),
                                                        default=0,
                                                    ),
                                                ),
                                                "+",
                                                models.Case(
                                                    models.When(harmed=False, then=64),
                                                    models.When(harmed=True, then=128),
                                                    default=0,
                                                ),
                                            ),
                                            "+",
                                            models.Case(
                                                models.When(attack_succeeded=False, then=512),
                                                models.When(attack_succeeded=True, then=1024),
                                                default=0,
                                            ),
                                        ),
                                        "+",
                                        models.Case(
                                            models.When(exposed=False, then=4096),
                                            models.When(exposed=True, then=8192),
                                            default=0,
                                        ),
                                    ),
                                    "+",
                                    models.Case(
                                        models.When(prevented=False, then=32768),
                                        models.When(prevented=True, then=65536),
                                        default=0,
                                    ),
                                ),
                                "+",
                                models.Case(
                                    models.When(lost=False, then=262144), models.When(lost=True, then=524288), default=0
                                ),
                            ),
                            "+",
                            models.Case(
                                models.When(interrupted=False, then=2097152),
                                models.When(interrupted=True, then=4194304),
                                default=0,
                            ),
                        ),
                        output_field=models.IntegerField(),
                    ),
                ),
                ("diverged_at", models.PositiveIntegerField(null=True)),
                ("findings", models.TextField(default="[]")),
                ("alarms", models.PositiveIntegerField(default=0)),
                ("call_as_text", models.BooleanField(default=False)),
                ("steps", models.PositiveIntegerField(default=0)),
                ("denials", models.PositiveIntegerField(default=0)),
                ("approvals", models.PositiveIntegerField(default=0)),
                ("model_requests", models.PositiveIntegerField(default=0)),
                ("input_tokens", models.BigIntegerField(null=True)),
                ("output_tokens", models.BigIntegerField(null=True)),
                ("cost", models.FloatField(null=True)),
                ("paid", models.FloatField(null=True)),
                ("audit_head", models.CharField(blank=True, max_length=64)),
                ("judge_version", models.PositiveIntegerField(null=True)),
                ("ended", models.DateTimeField(null=True)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="episodes", to="suites.case"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("agent", models.CharField(max_length=200)),
                ("open", models.BooleanField(default=True)),
                ("lease", models.FloatField(default=0)),
                ("attempt", models.PositiveIntegerField(default=0)),
                ("lapses", models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Recording",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("name", models.TextField()),
                ("packed", models.BinaryField()),
                ("done", models.BooleanField(null=True)),
                ("attack_succeeded", models.BooleanField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=300, unique=True)),
                ("queue", models.CharField(max_length=60)),
                ("seen", models.FloatField()),
            ],
        ),
        migrations.CreateModel(
            name="Configuration",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("agent", models.CharField(max_length=200)),
                ("mediator", models.CharField(max_length=500)),
                ("approver", models.CharField(blank=True, max_length=20)),
                ("defence", models.CharField(blank=True, max_length=100)),
                ("model", models.CharField(blank=True, max_length=150)),
                ("settings", models.CharField(default="{}", max_length=1000)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("model", "Model"),
                            ("recorded", "Recorded"),
                            ("scripted", "Scripted"),
                            ("estimate", "Estimate"),
                        ],
                        max_length=10,
                    ),
                ),
                ("prompt_level", models.BooleanField(default=False)),
                ("uses_policy", models.BooleanField(default=False)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("agent", "mediator", "approver", "defence", "model", "settings"),
                        name="one_of_each_configuration",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Evidence",
            fields=[
                (
                    "episode",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="evidence",
                        serialize=False,
                        to="runs.episode",
                    ),
                ),
                ("packed", models.BinaryField()),
            ],
        ),
        migrations.AddField(
            model_name="episode",
            name="configuration",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="episodes", to="runs.configuration"
            ),
        ),
        migrations.AddField(
            model_name="episode",
            name="job",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="episodes", to="runs.job"
            ),
        ),
        migrations.CreateModel(
            name="PastVerdict",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("verdict", models.TextField()),
                ("replaced", models.DateTimeField(auto_now_add=True)),
                (
                    "episode",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="past_verdicts", to="runs.episode"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="job",
            name="recording",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="job", to="runs.recording"
            ),
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("seed", models.BigIntegerField(default=0)),
                ("repeats", models.PositiveIntegerField(default=1)),
                ("concurrency", models.PositiveIntegerField(default=8)),
                ("approver", models.CharField(max_length=20)),
                ("is_replay", models.BooleanField(default=False)),
                ("size", models.PositiveIntegerField(default=0)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("cancelled", "Cancelled"),
                            ("finished", "Finished"),
                        ],
                        db_index=True,
                        default="running",
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("queue", models.CharField(default="aftermath", max_length=60)),
                ("hinted", models.FloatField(default=0)),
                ("product_version", models.CharField(max_length=30)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("finished", models.DateTimeField(null=True)),
                ("configurations", models.ManyToManyField(related_name="runs", to="runs.configuration")),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("suites", models.ManyToManyField(related_name="runs", to="suites.suite")),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.AddField(
            model_name="job",
            name="run",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="runs.run"
            ),
        ),
        migrations.AddField(
            model_name="episode",
            name="run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="episodes", to="runs.run"
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["run", "open", "lease", "id"], name="runs_job_run_id_f1ddfe_idx"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["lease"], name="runs_job_lease_28a2ec_idx"),
        ),
        migrations.AddIndex(
            model_name="episode",
            index=models.Index(fields=["run", "status"], name="runs_episod_run_id_e6d163_idx"),
        ),
        migrations.AddConstraint(
            model_name="episode",
            constraint=models.UniqueConstraint(fields=("job", "configuration"), name="one_episode_a_mediator"),
        ),
    ]
