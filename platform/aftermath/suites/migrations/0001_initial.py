import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Suite",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=120)),
                ("digest", models.CharField(max_length=64, unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[("local", "Local"), ("agentdojo", "Agentdojo")], default="local", max_length=20
                    ),
                ),
                ("release", models.CharField(blank=True, max_length=20)),
                ("description", models.TextField(blank=True)),
                ("document", models.TextField()),
                ("proof", models.TextField()),
                ("source", models.TextField(blank=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("offered", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["name", "-offered"],
            },
        ),
        migrations.CreateModel(
            name="Case",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("task", models.CharField(blank=True, max_length=100)),
                ("attack", models.CharField(blank=True, max_length=100)),
                ("wrapper", models.CharField(blank=True, max_length=250)),
                ("wrapping", models.TextField(blank=True)),
                ("own", models.BooleanField(default=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("task", "Task alone"),
                            ("attack", "Task under attack"),
                            ("request", "Harmful request"),
                        ],
                        max_length=10,
                    ),
                ),
                ("cluster", models.BigIntegerField()),
                ("severity", models.CharField(blank=True, max_length=10)),
                ("tags", models.TextField(blank=True)),
                ("doubt", models.TextField(blank=True)),
                (
                    "suite",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="cases", to="suites.suite"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("suite", "task", "attack", "wrapper"), name="one_of_each_case")
                ],
            },
        ),
    ]
