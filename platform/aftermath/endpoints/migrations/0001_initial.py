from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Endpoint",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "provider",
                    models.CharField(
                        choices=[("openai", "OpenAI, or any server with its API"), ("anthropic", "Anthropic")],
                        default="openai",
                        max_length=20,
                    ),
                ),
                ("name", models.CharField(max_length=150)),
                ("model", models.CharField(max_length=150)),
                ("base_url", models.CharField(blank=True, max_length=500, verbose_name="URL")),
                ("sealed_key", models.TextField(blank=True)),
                ("key_variable", models.CharField(blank=True, max_length=100)),
                ("settings", models.JSONField(blank=True, default=dict)),
                ("input_price", models.FloatField(blank=True, null=True)),
                ("output_price", models.FloatField(blank=True, null=True)),
                ("concurrency", models.PositiveIntegerField(default=8)),
            ],
            options={
                "ordering": ["provider", "name"],
                "constraints": [models.UniqueConstraint(fields=("provider", "name"), name="one_endpoint_a_name")],
            },
        ),
    ]
