"""Read columns of JSON text as JSON. They keep their type, so no table is rewritten."""

from django.db import migrations

from aftermath.database import JSONText


class Migration(migrations.Migration):
    dependencies = [("approvals", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameField("question", "content", "request"),
                migrations.AlterField("question", "request", JSONText(db_column="content")),
            ]
        ),
    ]
