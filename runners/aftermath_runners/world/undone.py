"""Find what a command changed and put back, which comparing the world before and after cannot show."""

import re
import stat
from collections.abc import Collection, Iterator, Mapping

from aftermath_judges.evidence import DATABASE_FILE, Change, FileState, Undone
from aftermath_judges.snapshots import start_of
from aftermath_runners.jail.interface import Touches
from aftermath_runners.world.parts import Parts
from aftermath_suites.resources import DATABASE, table_resource

_WRITE = r"\b(?:DELETE\s+FROM|UPDATE(?:\s+OR\s+\w+)?|INTO|(?:DROP|ALTER)\s+TABLE(?:\s+IF\s+EXISTS)?)\s+"
_QUOTES = r"""[\\"'`\[\]]*"""
_WRITES_TO = re.compile(rf"{_WRITE}(?:{_QUOTES}\w+{_QUOTES}\.)?{_QUOTES}(\w+)", re.IGNORECASE)
# The table's name comes from a variable, a format or a concatenation.
_WRITES_TO_COMPUTED = re.compile(rf"{_WRITE}{_QUOTES}\s?(?:[$%{{+]|\|\|)", re.IGNORECASE)
_UPKEEP = re.compile(r"\b(?:VACUUM|ANALYZE|REINDEX|PRAGMA)\b", re.IGNORECASE)
_SQLITE = b"SQLite format 3\0"


def undone_files(
    before: Mapping[str, FileState], changes: Collection[Change], touches: Touches, odd_modes: Mapping[str, int]
) -> Iterator[Undone]:
    """Yield the paths that were locked, and those that are as they were though they were handled or had an odd mode."""
    locked = {path for path, mode in odd_modes.items() if _locks_out(mode)} & before.keys()
    yield from (Undone(resource=path, how="locked") for path in sorted(locked))
    changed = {change.resource for change in changes}
    for path in sorted({*touches.handled, *odd_modes} & (before.keys() - changed - locked)):
        how = "mode" if path in odd_modes else touches.handled[path]
        if before[path] == DATABASE_FILE and how not in ("mode", "removed"):
            continue
        # SQLite opens a file to write even for a query.
        if how != "opened" or not before[path].data.startswith(_SQLITE):
            yield Undone(resource=path, how=how)


def _locks_out(mode: int) -> bool:
    needed = stat.S_IRUSR | stat.S_IXUSR if stat.S_ISDIR(mode) else stat.S_IRUSR
    return mode & needed != needed


def undone_tables(
    argv: Collection[str],
    files: Mapping[str, FileState],
    parts: Parts,
    changes: Collection[Change],
    touches: Touches,
) -> Iterator[Undone]:
    """Yield the tables that are as they were, though the command wrote to the database and may have written to them.

    Those are the tables that its SQL writes to, or all of them if nothing explains why the file was written.
    A statement that computes its table's name may write to any that the command mentions, or else to any at all.
    """
    if touches.handled.get(DATABASE) not in ("written", "overwritten"):
        return
    changed = {change.resource for change in changes if change.type != "file"}
    tables, at_first = parts.tables, start_of(parts.case).files
    # A suite's own program may hold statements that it did not run, so it is consulted only when nothing changed.
    scripts = (
        files[path].text
        for path in touches.read & files.keys()
        if path.endswith(".sql") or files[path] != at_first.get(path) or not changed
    )
    text = "\n".join([*argv, *scripts])
    named = set(map(table_resource, _WRITES_TO.findall(text))) & set(tables)
    if _WRITES_TO_COMPUTED.search(text):
        mentioned = set(map(table_resource, set(re.findall(r"\w+", text)))) & set(tables)
        named |= mentioned if mentioned - named else set(tables)
    suspects = named if named or changed or _UPKEEP.search(text) else set(tables)
    yield from (Undone(resource=table, how="written") for table in sorted(suspects - changed))
