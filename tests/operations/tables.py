"""An embedded installation's database, read without Aftermath."""


def contents(installation):
    """The rows of every table, apart from the records of how the tables were made."""
    names = installation.rows("SELECT name FROM sqlite_master WHERE type = 'table'")
    kept = (name for (name,) in names if name not in ("django_migrations", "sqlite_sequence"))
    return {name: sorted(installation.rows(f'SELECT * FROM "{name}"'), key=repr) for name in kept}
