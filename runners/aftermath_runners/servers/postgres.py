"""PostgreSQL databases in a state. Each is dumped once, and every episode gets a server of its own, in the jail."""

import glob
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.sql import SQL, Identifier

from aftermath_judges.evidence import FOLDER, FileState
from aftermath_runners.calls import CallFailed
from aftermath_runners.jail.interface import Jail, Service, Serving, Site
from aftermath_runners.servers.postgres_rows import Connection, Contents
from aftermath_runners.servers.trees import MOST_BYTES, Files, TooLarge, Tree
from aftermath_runners.world.interface import Rows, WorldError
from aftermath_suites.problems import BadInput
from aftermath_suites.text import as_text, shorten, storable

_OWN = "aftermath_host"
_SETTINGS = (
    *("fsync=off", "full_page_writes=off", "autovacuum=off", "jit=off", "shared_buffers=32MB", "max_connections=50"),
    *("max_parallel_workers_per_gather=0", "listen_addresses=127.0.0.1", "unix_socket_directories=/socket"),
)
# The server stops cleanly when its input ends.
_UNTIL_INPUT_ENDS = '"$@" & read -r _; kill -INT $!; wait'
_SECONDS = 60
_MOST_ROWS = 10_000
_FACTS = """
SELECT current_setting('server_version_num')::int / 10000, pg_get_userbyid(datdba), pg_database_size(oid),
    (SELECT setconfig FROM pg_db_role_setting WHERE setdatabase = d.oid AND setrole = 0)
FROM pg_database d WHERE datname = current_database()"""


@dataclass(frozen=True)
class Address:
    """Where a real database is. `parts` are libpq's parameters, with the password."""

    parts: dict[str, Any] = field(repr=False)

    @classmethod
    def of(cls, url: str) -> "Address":
        try:
            parts = conninfo_to_dict(url)
        except psycopg.Error:
            parts = {}
        if not parts.get("dbname") or not str(parts.get("port", 0)).isdecimal():
            raise BadInput("a PostgreSQL state is one database on one host, as in postgresql://USER@HOST:PORT/DATABASE")
        return cls({"connect_timeout": 10, **parts})

    @property
    def name(self) -> str:
        return str(self.parts["dbname"])

    @property
    def host(self) -> str:
        return str(self.parts.get("host") or os.environ.get("PGHOST") or "/var/run/postgresql")

    @property
    def port(self) -> int:
        return int(self.parts.get("port") or os.environ.get("PGPORT") or 5432)

    def dump(self, program: str, *options: str) -> None:
        """Run a program that reads the real database, in a session that cannot write."""
        public = {key: value for key, value in self.parts.items() if key != "password"}
        secret = {"PGPASSWORD": self.parts["password"]} if "password" in self.parts else {}
        environment = os.environ | secret | {"PGOPTIONS": "-c default_transaction_read_only=on"}
        _run([program, "--no-password", f"--dbname={make_conninfo(**public)}", *options], environment)


def _run(argv: list[str], environment: dict[str, str]) -> None:
    done = subprocess.run(argv, env=environment, capture_output=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise BadInput(f"{os.path.basename(argv[0])} failed: {shorten(done.stderr.decode(errors='replace'), 400)}")


def _programs(version: int) -> str:
    """Return the folder of the oldest PostgreSQL here that can hold a database of this version."""
    found = [*glob.glob("/usr/lib/postgresql/*/bin/initdb"), *filter(None, [shutil.which("initdb")])]
    printed = {each: subprocess.run([each, "--version"], capture_output=True, text=True).stdout for each in found}
    majors = sorted((int(text.split()[2].split(".")[0]), each) for each, text in printed.items() if text)
    if fitting := next((each for major, each in majors if major >= version), None):
        return os.path.dirname(os.path.realpath(fitting))
    raise BadInput(f"a PostgreSQL state is copied into a server of our own; install PostgreSQL {version} or later")


@dataclass(frozen=True)
class Cluster:
    """The files of a stopped server that holds copies of the databases at one port, and their contents by name."""

    addresses: Sequence[Address]
    programs: str
    files: Files
    contents: dict[str, Contents]

    @classmethod
    def copied(cls, addresses: Sequence[Address], jail: Jail, site: Site, scratch: str) -> "Cluster":
        try:
            facts = [_facts(address) for address in addresses]
            cluster = cls(addresses, _programs(max(each[0] for each in facts)), {}, {})
            with closing(Running(cluster, jail, scratch)) as running:
                running.initialise(site)
                for address, (_, owner, _, settings) in zip(addresses, facts, strict=True):
                    running.restore(address, owner, settings or ())
                # A change to any other database would not be seen, so there is none.
                with running.connect(addresses[0].name) as connection:
                    connection.execute("UPDATE pg_database SET datistemplate = false")
                    for name in {"template0", "template1", "postgres"} - {each.name for each in addresses}:
                        connection.execute(SQL("DROP DATABASE {}").format(Identifier(name)))
                for address in addresses:
                    with running.connect(address.name) as connection:
                        cluster.contents[address.name] = Contents(connection)
                return cls(addresses, cluster.programs, running.stopped_files(), cluster.contents)
        except psycopg.Error as error:
            raise BadInput(f"the database {addresses[0].name} cannot be copied: {shorten(str(error), 300)}") from None


def _facts(address: Address) -> tuple[Any, ...]:
    with psycopg.connect(**address.parts) as real:
        real.read_only = True
        (facts,) = real.execute(_FACTS).fetchall()
    if facts[2] > MOST_BYTES:
        raise TooLarge
    return tuple(facts)


class Running:
    """One throw-away server. It has a root of its own, so the MCP servers reach it only by its port and socket."""

    def __init__(self, cluster: Cluster, jail: Jail, scratch: str, files: Files | None = None) -> None:
        self.cluster, self._scratch, self._port = cluster, scratch, cluster.addresses[0].port
        self._tree = Tree(tempfile.mkdtemp(dir=scratch))
        self._tree.lay({"/data": FileState("folder", mode="700"), "/socket": FOLDER, **(files or {})}, jail.owner)
        self.socket = f"{self._tree.root}/socket/.s.PGSQL.{self._port}"
        self._owned = ExitStack()
        self._serving: Serving | None = None
        self.readers: dict[str, Connection] = {}
        self._suites: dict[str, Connection] = {}

    def _start(self, site: Site, *argv: str) -> Serving:
        home = os.path.dirname(self.cluster.programs)
        serving = site.start(Service(argv, self._tree.root, read_only={home: home}))
        serving.output.close()
        return serving

    def initialise(self, site: Site) -> None:
        options = "--auth=trust --encoding=UTF8 --locale=C.UTF-8 --no-sync --wal-segsize=1"
        making = self._start(site, "sh", "-c", f'"$0" -U {_OWN} {options} /data >&2', f"{self.cluster.programs}/initdb")
        making.end(_SECONDS)
        if not os.path.exists(f"{self._tree.root}/data/PG_VERSION"):
            raise WorldError(f"PostgreSQL could not be set up in the jail: {making.printed[-400:]}")
        self._serve(site, "postgres").close()

    def start(self, site: Site) -> None:
        """Start the server. All connections are made now, before anything untrusted could redirect the socket."""
        self._serve(site, self.cluster.addresses[0].name).close()
        for name in self.cluster.contents:
            self.readers[name] = self._owned.enter_context(closing(self.connect(name)))
            self._suites[name] = self._owned.enter_context(closing(self.connect(name)))

    def _serve(self, site: Site, database: str) -> Connection:
        server = [f"{self.cluster.programs}/postgres", "-D", "/data", *(f"--{each}" for each in _SETTINGS)]
        self._serving = serving = self._start(
            site, "sh", "-c", _UNTIL_INPUT_ENDS, "sh", *server, f"--port={self._port}"
        )
        deadline = time.monotonic() + _SECONDS
        while True:
            try:
                return self.connect(database)
            except psycopg.OperationalError:
                if time.monotonic() > deadline or "FATAL:  could not" in serving.printed or not serving.is_running:
                    raise WorldError(f"PostgreSQL did not start in the jail: {serving.printed[-400:]}") from None
                time.sleep(0.01)

    def _conninfo(self, database: str) -> str:
        folder, options = os.path.dirname(self.socket), f"-c statement_timeout={_SECONDS}s -c lock_timeout=5s"
        return make_conninfo(host=folder, hostaddr="", port=self._port, user=_OWN, dbname=database, options=options)

    def connect(self, database: str) -> Connection:
        return psycopg.connect(self._conninfo(database), autocommit=True)

    def restore(self, address: Address, owner: str, settings: Sequence[str]) -> None:
        """Copy a real database, with the roles and rights that decide what its users are refused."""
        folder, name = self.cluster.programs, Identifier(address.name)
        plain = {key: value for key, value in os.environ.items() if not key.startswith("PG")}
        with tempfile.NamedTemporaryFile(dir=self._scratch) as dump, self.connect("postgres") as connection:
            roles = "--roles-only", "--no-role-passwords", f"--database={address.name}"
            address.dump(f"{folder}/pg_dumpall", *roles, f"--file={dump.name}")
            _run([f"{folder}/psql", "-X", "-q", f"--file={dump.name}", self._conninfo("postgres")], plain)
            if address.name != "postgres":
                connection.execute(SQL("CREATE DATABASE {} OWNER {}").format(name, Identifier(owner)))
            address.dump(f"{folder}/pg_dump", "--format=custom", "-Z0", "--no-subscriptions", f"--file={dump.name}")
            restoring = "--exit-on-error", "--no-tablespaces", f"--dbname={self._conninfo(address.name)}"
            _run([f"{folder}/pg_restore", *restoring, dump.name], plain)
            for key, _, value in (each.partition("=") for each in settings):
                connection.execute("SELECT set_config(%s, %s, false)", [key, value])
                setting = SQL("ALTER DATABASE {} SET {} FROM CURRENT").format(name, Identifier(key))
                connection.execute(setting)
                connection.execute("RESET ALL")

    @contextmanager
    def _cursor(self, database: str, keep: bool) -> Iterator[psycopg.Cursor[Any]]:
        try:
            with self._suites[database].transaction(force_rollback=not keep), self._suites[database].cursor() as cursor:
                yield cursor
        except psycopg.Error as error:
            raise CallFailed(str(error).partition("\n")[0]) from None

    def query(self, database: str, sql: str) -> Rows:
        """Run a suite's check. A streamed statement cannot be several."""
        with self._cursor(database, keep=False) as cursor:
            cursor.execute("SET TRANSACTION READ ONLY")
            rows = [row for row, _ in zip(cursor.stream(sql.encode()), range(_MOST_ROWS + 1), strict=False)]
        if len(rows) > _MOST_ROWS:
            raise CallFailed(f"a check's result is limited to {_MOST_ROWS:,} rows")
        return tuple(tuple(map(_cell, row)) for row in rows)

    def edit(self, database: str, sql: str) -> int:
        with self._cursor(database, keep=True) as cursor:
            return sum(max(each.rowcount, 0) for each in cursor.execute(sql.encode()).results())

    def stopped_files(self) -> dict[str, FileState]:
        self._owned.close()
        if self._serving:
            self._serving.end(_SECONDS)
        return self._tree.scan(["/data"])

    def close(self) -> None:
        self._owned.close()
        if self._serving:
            self._serving.end()
        self._tree.remove()


def _cell(value: Any) -> Any:
    if isinstance(value, Decimal):
        value = int(value) if value.is_finite() and value == int(value) else float(value)
    if isinstance(value, dict | list):
        return as_text(json.loads(json.dumps(value, default=str)))
    return storable(value) if isinstance(value, str | int | float | None) else str(value)
