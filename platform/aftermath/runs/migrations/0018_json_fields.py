"""Read columns of JSON text as JSON. They keep their type, so no table is rewritten."""

from django.db import migrations

from aftermath.database import JSONText


class Migration(migrations.Migration):
    dependencies = [("runs", "0017_run_spec")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField("episode", "findings", JSONText(default=list)),
                migrations.AlterField("pastverdict", "verdict", JSONText()),
            ]
        ),
    ]
