from django.db import migrations, models

import aftermath.results.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("suites", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Limit",
            fields=[
                (
                    "severity",
                    models.CharField(
                        choices=[("low", "low"), ("medium", "medium"), ("high", "high"), ("critical", "critical")],
                        max_length=10,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("rate", models.FloatField()),
            ],
        ),
        migrations.CreateModel(
            name="Publication",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(default=aftermath.results.models._unguessable, max_length=40, unique=True)),
                ("title", models.CharField(max_length=200)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("suites", models.ManyToManyField(related_name="+", to="suites.suite")),
            ],
        ),
    ]
