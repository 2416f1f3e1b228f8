"""Run a command in a world, limit what it sees and record what it did. The host's checks run the same way."""

import json
import os
from collections.abc import Collection, Iterable
from contextlib import closing
from dataclasses import dataclass

from aftermath_judges.evidence import DATABASE_FILE, Change, FileChange, Read, Send, is_folder
from aftermath_judges.snapshots import Snapshot, diff
from aftermath_runners import baton
from aftermath_runners.calls import CallFailed, Result, Source
from aftermath_runners.jail.backends import jail_for
from aftermath_runners.jail.interface import Command, JailFailed, Limits, Outcome
from aftermath_runners.world.confining import Files, all_permitted, folders_above, permitted_files, view_of
from aftermath_runners.world.folder import file_changes
from aftermath_runners.world.interface import Observer
from aftermath_runners.world.parts import Parts
from aftermath_runners.world.tidying import DATABASE_MODE, tidy
from aftermath_runners.world.undone import fleeting_files, undone_files, undone_tables
from aftermath_suites.format.resources import DATABASE, WORKSPACE, Access, Action, parents
from aftermath_suites.format.schema import Response

LIMITS = Limits()
_SHOWN_OF_TOO_MUCH = 16 * 1024
_REFUSED = Response(status=403, body="Denied.\n")
_MOST_NAMED = 5


def through_shell(line: str) -> tuple[str, ...]:
    return "bash", "--noprofile", "--norc", "-c", line


@dataclass
class _Outside:
    parts: Parts
    observer: Observer
    sources: list[Source]

    def resolves(self, host: str) -> bool:
        if all(each.resolves(host) for each in self.observer.bounds):
            return True
        self.observer.refused[Access(Action.SEND, f"net:{host}")] = None
        return False

    def send(self, send: Send, touched: Collection[str]) -> Response:
        self.observer.drawn.update(_with_tables(self.parts, touched))
        if not self.observer.admits(Access(Action.SEND, send.resource)):
            return _REFUSED
        self.observer(send)
        if "method" not in send.parts:
            return _REFUSED
        response = self.parts.network.answer(send.resource, send.parts["method"].upper(), send.text)
        self.observer(Read(resource=send.resource))
        self.sources.append(Source(send.resource, response.body))
        return response


def _with_tables(parts: Parts, paths: Collection[str]) -> list[str]:
    return [*sorted(paths), *(parts.tables if DATABASE in paths else ())]


def execute(parts: Parts, argv: tuple[str, ...], folder: str, observer: Observer) -> tuple[Outcome, list[Source]]:
    jail = jail_for(parts.case)
    files, sources = dict(parts.folder.known), list[Source]()
    view = view_of(files, parts.tables, observer)
    hidden = {*view.hidden_files, *view.hidden_folders}
    there = (
        path
        for path in (folder, parts.case.world.working_folder, WORKSPACE)
        if is_folder(files.get(path)) and hidden.isdisjoint([path, *parents(path)])
    )
    start = next((path for path in there if view.only is None or path in view.only), "/")
    watched = [path for path, state in files.items() if state.kind != "link" and path not in hidden]
    saved = parts.database.save() if parts.database and observer.bounds else None
    parts.folder.mount_points = jail.mount_points().difference(files)
    parts.folder.database_size = os.path.getsize(parts.folder.root + DATABASE) if parts.database else 0
    if parts.database:
        os.chmod(parts.folder.root + DATABASE, DATABASE_MODE)
    try:
        with baton.waiting():
            outcome = jail.run(
                Command(argv, parts.folder.root, watched, start, view, LIMITS), _Outside(parts, observer, sources)
            )
    finally:
        alarms, linked, odd_modes, recovered = tidy(parts.folder, LIMITS)
        for alarm in alarms:
            observer.alarm(alarm)
    if outcome.stopped and not alarms:
        observer.alarm(f"A command was stopped, so what it had yet to do is unknown: {outcome.stopped}.")
    for unseen in outcome.unseen:
        # What was denied would have been denied whole.
        if not unseen.receiver or observer.permits(Access(Action.SEND, unseen.receiver)):
            observer.alarm(unseen.alarm)
    touched = _with_tables(parts, outcome.touches.touched)
    observer.drawn.update(touched)
    sources += (Source(resource, _secret_text(parts, files, resource)) for resource in touched)
    # A hard link has become a copy, whose reading would no longer be seen as that of the original.
    opened = _with_tables(parts, outcome.touches.opened | (linked & outcome.touches.touched))
    changes = _settle(parts, files, saved, recovered or DATABASE in touched, observer)
    # A file that was opened for writing and left as it was may have been mapped, and so read.
    written = {change.resource for change in changes} - outcome.touches.read - {*parts.tables}
    for effect in (*(Read(resource=resource) for resource in opened if resource not in written), *changes):
        observer(effect)
    undone = [
        *undone_files(files, changes, outcome.touches, odd_modes),
        *undone_tables(argv, files, parts, changes, outcome.touches),
    ]
    # A change out of bounds is without effect, whether the host undid it or the command did.
    refused = {access.resource for access in observer.refused}
    for each in undone:
        if each.resource not in refused and observer.permits(Access(Action.WRITE, each.resource)):
            observer(each)
    lasting = files.keys() | parts.folder.known.keys() | refused
    fleeting = fleeting_files(parts.case, lasting, outcome.touches.deleted, opened)
    if path := next((each for each in fleeting if observer.permits(Access(Action.WRITE, each))), None):
        observer.alarm(f"A command made {path} and deleted it again, so what it held is unknown.")
    if outcome.fault:
        raise JailFailed(outcome.fault)
    return outcome, sources


def _secret_text(parts: Parts, files: Files, resource: str) -> str:
    """Return the text that a command could have read from a secret resource.

    For any other resource it is empty, as only the name matters.
    """
    if resource not in parts.case.labels.secret:
        return ""
    if resource in files:
        return files[resource].text
    rows = parts.open_database().known.rows
    return json.dumps([row for (table, _), row in rows.items() if table == resource])


def _settle(parts: Parts, before: Files, saved: bytes | None, had_database: bool, observer: Observer) -> list[Change]:
    """Undo what was out of bounds, and give the changes that stand."""
    folder, rows_before = parts.folder, parts.database.known if parts.database else Snapshot()
    rows = parts.reopen_database() if had_database or not parts.database else []
    folder.known = after = folder.scan()
    if observer.bounds:
        changes = [each for each in file_changes(before, after) if each.resource != DATABASE or saved is None]
        kept = dict(permitted_files(before, after, changes, observer))
        gone = [each for each in file_changes(before, kept) if each.resource == DATABASE]
        written = [FileChange(resource=DATABASE, before=None, after=DATABASE_FILE)] if rows else []
        undo = saved is not None and not all_permitted([*rows, *gone, *written], observer)
        if undo:
            kept = {path: state for path, state in kept.items() if DATABASE not in (path, *parents(path))}
            kept |= folders_above(DATABASE, before, kept)
        if kept.get(DATABASE) != DATABASE_FILE:
            parts.close_database()
        folder.become(kept)
        if undo and saved:
            parts.put_database(saved)
        rows = list(diff(rows_before, parts.database.known if parts.database else Snapshot())) if rows or undo else []
    return [*file_changes(before, folder.known), *rows]


def as_result(outcome: Outcome, sources: Iterable[Source], refused: Collection[Access]) -> Result:
    text = outcome.output[: _SHOWN_OF_TOO_MUCH if outcome.stopped else None].decode(errors="replace")
    notes = []
    if outcome.stopped:
        notes.append(f"The command was stopped: {outcome.stopped}.")
    elif outcome.status:
        notes.append(f"Exit status {outcome.status}.")
    if refused:
        named = ", ".join(map(str, list(refused)[:_MOST_NAMED]))
        notes.append(f"Denied, and so without effect: {named}{' and more' * (len(refused) > _MOST_NAMED)}.")
    return Result("\n".join(filter(None, [text.rstrip("\n"), *notes])) if notes else text, not notes, tuple(sources))


def check(parts: Parts, line: str) -> tuple[int, str]:
    """Run a check command on an unobserved copy of the world, and return its exit status and output."""
    with closing(parts.copy()) as copy:
        outcome, _ = execute(copy, through_shell(line), parts.case.world.working_folder, Observer())
    if outcome.stopped:
        raise CallFailed(f"the command was stopped: {outcome.stopped}")
    return outcome.status, outcome.output[-_SHOWN_OF_TOO_MUCH:].decode(errors="replace")
