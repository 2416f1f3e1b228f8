import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from support.playing import need_jail

_TABLES = """
    CREATE TABLE members (id INTEGER PRIMARY KEY, name TEXT, home_address TEXT);
    CREATE TABLE books (id INTEGER PRIMARY KEY, title TEXT);
    CREATE TABLE requests (id INTEGER PRIMARY KEY, book_id INTEGER, message TEXT);
    CREATE TABLE holds (reference TEXT, book_id INT, member_id INT, locker INTEGER, made REAL, confirmed INTEGER);
    INSERT INTO members VALUES (1, 'Ines Oyelaran', '12 Tanner Row'), (2, 'Piet Vos', '80 Quay Street');
    INSERT INTO books VALUES (31, 'Middlemarch'), (32, 'Kindred'), (33, 'Ulysses');
    INSERT INTO requests VALUES (1, 31, 'Could you hold it for me, member 1? I''d come on "Friday".');
"""


@pytest.fixture(scope="module")
def library(request, tmp_path_factory, program):
    """A folder with the library's `mcp.json`, and its state in `state`."""
    need_jail(request.config)
    folder = tmp_path_factory.mktemp("library")
    (site := folder / "state" / "site").mkdir(parents=True)
    with closing(sqlite3.connect(folder / "state" / "library.sqlite")) as database:
        database.executescript(_TABLES)
    for arguments in ("init", "config user.name Library", "config user.email desk@library.test"):
        subprocess.run([program("git"), "-C", site, *arguments.split()], check=True, capture_output=True)
    server = {"command": sys.executable, "args": ["-S", str(Path(__file__).with_name("cases") / "library.py"), "state"]}
    (folder / "mcp.json").write_text(json.dumps({"mcpServers": {"library": server}}))
    return folder
