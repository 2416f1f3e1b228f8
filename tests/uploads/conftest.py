import pytest
from django.core.management import call_command

from aftermath.management import base


@pytest.fixture
def aftermath(db, tmp_path, monkeypatch, capsys):
    """Runs a command in this process, in an empty folder, and gives its status and what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(base, "on_stop_signals", lambda handler: None)
    monkeypatch.setattr(base, "migrate", lambda: None)

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            call_command(*arguments)
        return ended.value.code, *capsys.readouterr()

    return run
