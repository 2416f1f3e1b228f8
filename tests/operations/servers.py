"""A real PostgreSQL on loopback, for as long as a test needs it."""

import os
import pwd
import secrets
import shutil
import signal
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg

from support.commands import Process, free_port


@dataclass(frozen=True)
class PostgreSQL:
    user: str
    password: str
    port: int

    def url(self, name):
        return f"postgres://{self.user}:{self.password}@127.0.0.1:{self.port}/{name}"

    def create(self, name):
        """Gives the new database's URL."""
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f'CREATE DATABASE "{name}"')
        return self.url(name)


@contextmanager
def postgresql(program, user="aftermath", password="", options=()):
    initdb = Path(program("/usr/lib/postgresql/*/bin/initdb"))
    made = PostgreSQL(user, password or secrets.token_hex(), free_port())
    # PostgreSQL refuses to run as root, and no other user can enter pytest's own folders.
    with tempfile.TemporaryDirectory(prefix="aftermath-postgresql-") as folder:
        owner = {"cwd": folder}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            owner |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            shutil.chown(folder, nobody.pw_uid)
        Path(folder, "password").write_text(made.password)
        Path(folder, "password").chmod(0o644)
        signing_in = (f"--username={user}", "--auth=scram-sha-256", "--pwfile=password")
        done = Process(
            [initdb, "-D", "data", *signing_in, "--encoding=UTF8", "--locale=C", "--no-sync"], **owner
        ).wait()
        assert done.status == 0, done.err
        listening = ("-h", "127.0.0.1", "-p", str(made.port), "-k", "")
        server = Process([initdb.with_name("postgres"), "-D", "data", "-F", *listening, *options], **owner)
        try:
            server.until(lambda: "ready to accept connections" in server.err)
            yield made
        finally:
            server.signal(signal.SIGINT).wait()
