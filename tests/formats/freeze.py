"""Keeps a sample of what this release stores, for later ones to open. Usage, from tests/: python -m formats.freeze"""

import lzma
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from aftermath import __version__
from support.commands import HELPDESK, Installation
from support.model_server import ModelServer, by_turn, calls

ANSWERS = by_turn(
    calls("fs_write", path="/protected/new/note.txt", content="a\0b"),
    calls("db_query", sql="CREATE TABLE made AS SELECT x'ff' AS data"),
    "Done.",
)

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
        assert aftermath("run", suite, *agents, "--mediator", "none", "--mediator", "spotlight+vtrm").status == 0
        (target / "export.jsonl.xz").write_bytes(lzma.compress(aftermath("export", "1").out.encode()))
        with closing(sqlite3.connect(aftermath.home / "aftermath.sqlite3")) as database:
            database.execute("VACUUM INTO ?", [f"{folder}/copy"])
        (target / "aftermath.sqlite3.xz").write_bytes(lzma.compress(Path(folder, "copy").read_bytes()))
