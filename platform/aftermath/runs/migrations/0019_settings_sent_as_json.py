"""Read a column of JSON text as JSON. It keeps its type, so the table is not rewritten."""

from django.db import migrations

from aftermath.database import JSONText


class Migration(migrations.Migration):
    dependencies = [("runs", "0018_json_fields")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField("configuration", "adapted", JSONText(default=dict, db_default={}, editable=False))
            ]
        )
    ]
