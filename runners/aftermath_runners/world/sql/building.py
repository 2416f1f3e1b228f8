"""Build a case's database: from its suite's image if there can be one, and otherwise by running all its SQL."""

import os
import time
from collections.abc import Callable
from contextlib import closing, suppress

import apsw

from aftermath_runners.calls import CallFailed
from aftermath_runners.world.interface import WorldError
from aftermath_runners.world.sql import pages
from aftermath_runners.world.sql.images import Image, MarkerWatcher, Shelf, with_markers
from aftermath_runners.world.sql.row_reader import read_all
from aftermath_runners.world.sql.sql_access import Watcher
from aftermath_runners.world.sql.sqlite import TURN, Sqlite, statements
from aftermath_suites.cases import SetUp
from aftermath_suites.text import shorten

_shelf = Shelf()


class Builder:
    def __init__(self, seconds: float, size: int) -> None:
        self._seconds, self._size = seconds, size

    def build(self, path: str, set_up: SetUp) -> tuple[Sqlite, Image | None]:
        """Build a database at `path`, replacing whatever was there.

        Returns it open, with the image that it came from, if any.
        """
        if _is_plain(set_up) and (image := self._image(set_up.fixed)):
            pages.lay(path, image.layout.image)
            # A full build says what is wrong, in the suite's own words.
            with suppress(CallFailed):
                return _opened(path, lambda sqlite: self._fill(sqlite, image, set_up)), image
        with suppress(FileNotFoundError):
            os.unlink(path)
        return _opened(path, lambda sqlite: self._run_all(sqlite, set_up.text)), None

    def _image(self, fixed: tuple[str, ...]) -> Image | None:
        with TURN:
            try:
                return _shelf[fixed]
            except KeyError:
                image = _shelf[fixed] = self._try(fixed)
                return image

    def _try(self, fixed: tuple[str, ...]) -> Image | None:
        if (sql := with_markers(fixed)) is None:
            return None
        trial = MarkerWatcher()
        with closing(trial.sqlite) as sqlite:
            try:
                self._begin(sqlite)
                self._run(sqlite, sql, trial)
                return trial.image(read_all(sqlite, 2 * self._size), len(fixed) - 1)
            except (CallFailed, WorldError):
                return None

    def _fill(self, sqlite: Sqlite, image: Image, set_up: SetUp) -> None:
        self._limit(sqlite)
        if image.cells:
            with sqlite.untrusted(Watcher(setting_up=True), self._seconds) as connection:
                connection.config(apsw.SQLITE_DBCONFIG_ENABLE_TRIGGER, 0)
                for statement in ("BEGIN", *image.filling(set_up.values), "COMMIT"):
                    connection.execute(statement)
                connection.config(apsw.SQLITE_DBCONFIG_ENABLE_TRIGGER, 1)
        sqlite.trusted(f"PRAGMA foreign_keys={image.foreign_keys}")
        sqlite.connection.set_last_insert_rowid(image.last_rowid)
        if set_up.rest:
            self._run(sqlite, set_up.rest)

    def _run_all(self, sqlite: Sqlite, sql: str) -> None:
        self._begin(sqlite)
        self._run(sqlite, sql)

    def _limit(self, sqlite: Sqlite) -> None:
        sqlite.trusted(f"PRAGMA max_page_count={self._size // pages.PAGE}")

    def _begin(self, sqlite: Sqlite) -> None:
        self._limit(sqlite)
        sqlite.trusted("PRAGMA user_version=0")

    def _run(self, sqlite: Sqlite, sql: str, trial: MarkerWatcher | None = None) -> None:
        statement, deadline = "", time.thread_time() + self._seconds
        try:
            with sqlite.untrusted(trial or Watcher(setting_up=True), self._seconds) as connection:
                for statement in statements(sql):
                    if time.thread_time() > deadline:
                        raise apsw.InterruptError
                    if trial:
                        trial.meet(statement)
                    for _ in connection.execute(statement):
                        pass
                if connection.in_transaction and not trial:
                    connection.execute("COMMIT")
        except CallFailed as error:
            raise WorldError(
                f"the database cannot be built: {error}, in `{shorten(statement, 80)}`", statement
            ) from None


def _is_plain(set_up: SetUp) -> bool:
    """Whether the SQL may start from an image.

    Its values must be text, and the rest must not ask how many rows were changed, which a new connection cannot know.
    """
    are_text = all(value.startswith("'") for value in set_up.values)
    return bool(set_up.fixed) and are_text and "changes" not in set_up.rest.lower()


def _opened(path: str, prepare: Callable[[Sqlite], None]) -> Sqlite:
    sqlite = Sqlite(path)
    try:
        prepare(sqlite)
    except BaseException:
        sqlite.close()
        raise
    return sqlite
