"""docker-compose.yml as Compose reads it, and its services as plain processes on loopback."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg
from ruamel.yaml import YAML

from support.commands import ROOT, Process, free_port

from .servers import postgresql

SECRETS = {"POSTGRES_PASSWORD": "0123456789abcdef", "AFTERMATH_SECRET_KEY": "for tests only " * 4}


def read_compose(program, **variables):
    """`docker-compose config`, with no .env file and only these variables."""
    compose = shutil.which("docker-compose") or program(f"{sys.prefix}/compose/bin/docker-compose")
    with tempfile.NamedTemporaryFile() as empty:
        command = [compose, "--env-file", empty.name, "--file", "docker-compose.yml", "config"]
        return subprocess.run(command, cwd=ROOT, env={"PATH": os.defpath, **variables}, capture_output=True, text=True)


def services(program, **variables):
    done = read_compose(program, **SECRETS, **variables)
    assert (done.returncode, done.stderr) == (0, "")
    return YAML(typ="safe").load(done.stdout)["services"]


class Team:
    """Only addresses and folders differ from the file. Each process has a folder of its own, and no other setting."""

    def __init__(self, described, folder, database_port, ending):
        self._services, self._folder, self._ending = described, folder, ending
        web, redis = free_port(), free_port()
        self.address = f"http://127.0.0.1:{web}"
        self._ports = {"8000": str(web), "5432": str(database_port), "6379": str(redis)}
        self._count = 0

    def _here(self, text):
        if text in self._ports:
            return self._ports[text]
        for host, port in (("127.0.0.1", "8000"), ("postgres", "5432"), ("redis", "6379")):
            text = text.replace(f"{host}:{port}/", f"127.0.0.1:{self._ports[port]}/")
        return {"0.0.0.0": "127.0.0.1", "http://127.0.0.1:8000": self.address}.get(text, text)

    def settings(self, service):
        stated = self._services[service].get("environment", {})
        return {name: self._here(value) for name, value in stated.items() if value is not None}

    def start(self, service, *command):
        """The service's own command, or another as `docker compose run` would start it."""
        self._count += 1
        folder = self._folder / f"{service}-{self._count}"
        folder.mkdir()
        own = dict.fromkeys(("AFTERMATH_HOME", "HOME", "TMPDIR"), str(folder)) | {"AFTERMATH_PROVE_AHEAD": "no"}
        path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        command = [self._here(str(each)) for each in command or self._services[service]["command"]]
        loopback = ["--bind", "127.0.0.1"] if command[0] == "redis-server" else []
        process = Process([*command, *loopback], cwd=folder, env=path | own | self.settings(service))
        self._ending.callback(lambda: process.signal_group(signal.SIGKILL).wait())
        return process

    def healthy(self, service):
        _, *command = self._services[service]["healthcheck"]["test"]
        return self.start(service, *command).wait().status == 0

    def rows(self, sql):
        with psycopg.connect(self.settings("web")["DATABASE_URL"]) as connection:
            return connection.execute(sql).fetchall()


@contextmanager
def deployed(program, folder, **variables):
    """PostgreSQL and Redis are running. Aftermath's own services are for the test to start."""
    described = services(program, **variables)
    stated, options = described["postgres"]["environment"], described["postgres"]["command"][1:]
    for name in ("redis-server", "curl"):
        program(name)
    with (
        postgresql(program, stated["POSTGRES_USER"], stated["POSTGRES_PASSWORD"], options) as server,
        ExitStack() as ending,
    ):
        server.create(stated["POSTGRES_DB"])
        team = Team(described, folder, server.port, ending)
        redis = team.start("redis")
        redis.until(lambda: "Ready to accept connections" in redis.out)
        yield team
