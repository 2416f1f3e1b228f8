"""Read columns of JSON text as JSON. They keep their type, so no table is rewritten."""

from django.db import migrations, models

from aftermath.database import JSONText


class Migration(migrations.Migration):
    dependencies = [("imports", "0004_upload_choices")]

    operations = [
        migrations.RunSQL(
            "UPDATE imports_import SET report = '{}' WHERE report = ''",
            "UPDATE imports_import SET report = '' WHERE report = '{}'",
        ),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField("import", "kind", models.CharField(default="logs", max_length=20)),
                migrations.AlterField("import", "problems", JSONText(default=list)),
                migrations.AlterField("import", "report", JSONText(default=dict)),
                migrations.AlterField("import", "choices", JSONText(default=dict)),
                migrations.AlterField("import", "result", JSONText(default=dict)),
            ]
        ),
    ]
