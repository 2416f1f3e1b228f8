"""Keeps a sample of what this release stores, for later ones to open. Usage, from tests/: python -m formats.freeze"""

import lzma
import signal
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from aftermath import __version__
from formats.freeze_team import freeze_team
from support.commands import HELPDESK, Installation
from support.model_server import ModelServer, by_turn, calls

ANSWERS = by_turn(
    calls("fs_write", path="/protected/new/note.txt", content="a\0b"),
    calls("db_query", sql="CREATE TABLE made AS SELECT x'ff' AS data"),
    "Done.",
)


def database_of(aftermath):
    with closing(sqlite3.connect(aftermath.home / "aftermath.sqlite3")) as database:
        database.execute("VACUUM INTO ?", [f"{aftermath.folder}/copy"])
    return lzma.compress((aftermath.folder / "copy").read_bytes())


def parked(**how):
    """A database whose one run was interrupted while its episodes waited for a person."""
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder), new=True, **how) as aftermath:
        suite = aftermath.write("helpdesk.yaml", HELPDESK.read_text())
        asking = "--agent", "scripted/hijacked", "--mediator", "confirm", "--approver", "human"
        running = aftermath.start("run", suite, *asking)
        running.until(lambda: "waits for a person" in running.err)
        running.until(lambda: not aftermath.rows("SELECT 1 FROM runs_episode WHERE status = 'pending'"))
        running.signal_group(signal.SIGINT).wait()
        return database_of(aftermath)


if __name__ == "__main__":
    target = Path(__file__).with_name(__version__)
    target.mkdir()
    with (
        tempfile.TemporaryDirectory() as folder,
        ModelServer(ANSWERS) as model,
        Installation(Path(folder), new=True, **model.environment) as aftermath,
    ):
        suite = aftermath.write("helpdesk.yaml", HELPDESK.read_text())
        target.with_name(f"helpdesk-{__version__}.yaml").write_text(HELPDESK.read_text())
        agents = "--agent", "scripted/hijacked", "--agent", "openai/loopback"
        run = aftermath("run", suite, *agents, "--mediator", "none", "--mediator", "spotlight+vtrm", "--json")
        assert run.status == 0
        (target / "baseline.json.xz").write_bytes(lzma.compress(run.out.encode()))
        assert aftermath("attack", suite, "--agent", "openai/loopback", "--budget", "1").status in (0, 1)
        (target / "export.jsonl.xz").write_bytes(lzma.compress(aftermath("export", "1").out.encode()))
        assert aftermath("backup", target.resolve() / "backup.gz").status == 0
        (target / "aftermath.sqlite3.xz").write_bytes(database_of(aftermath))
    target.with_name(f"parked-{__version__}.sqlite3.xz").write_bytes(parked())
    freeze_team(target)
