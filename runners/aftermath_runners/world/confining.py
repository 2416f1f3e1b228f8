"""Confine a command to its permissions: by mounts while it runs, and by undoing what mounts cannot prevent."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from aftermath_judges.evidence import DATABASE_FILE, FOLDER, Change, FileChange, FileState, is_folder
from aftermath_runners.calls import CallFailed, Confinement
from aftermath_runners.jail.interface import View
from aftermath_runners.world.interface import Observer
from aftermath_suites.format.resources import WORKSPACE, Access, Action, is_within, parents

Files = Mapping[str, FileState]
MOST_MOUNTS = 1000
# Programs need these to be there, whatever of their content is out of bounds.
_SCRATCH, _NEVER_HIDDEN = "/tmp", ("/tmp", "/etc", WORKSPACE)


class _Tree:
    def __init__(self, files: Files, tables: list[str], observer: Observer) -> None:
        self.files, self.tables, self.observer = files, tables, observer
        self.children: dict[str, list[str]] = defaultdict(list)
        for path in sorted(files):
            self.children[posixpath.dirname(path)].append(path)
        self.hidden: dict[str, bool] = {}
        self.frozen: dict[str, bool] = {}
        for path in sorted(files, reverse=True):
            self._classify(path)

    def _may(self, action: Action, resource: str) -> bool:
        return self.observer.permits(Access(action, resource))

    def _classify(self, path: str) -> None:
        readable = self._may(Action.READ, path)
        changeable = self._may(Action.WRITE, path) or self._may(Action.DELETE, path)
        if self.files[path] == DATABASE_FILE:
            readable &= all(self._may(Action.READ, table) for table in self.tables)
        if is_folder(self.files[path]):
            opens = path == _SCRATCH or all(each.writable.reach_into(path) for each in self.observer.bounds)
            readable |= opens or path in _NEVER_HIDDEN or not all(map(self.hidden.get, self.children[path]))
            changeable |= opens or not all(map(self.frozen.get, self.children[path]))
        self.hidden[path], self.frozen[path] = not readable, not changeable

    def within_walls(self, folder: str, walls: list[Confinement]) -> Iterator[str]:
        """Yield the outermost folders that exist under all of these bounds."""
        for path in (each for each in self.children[folder] if is_folder(self.files[each])):
            exists = all(each.permits(Access(Action.READ, path), ()) for each in walls)
            yield from [path] if exists else self.within_walls(path, walls)

    def mounts(self, paths: Iterable[str], frozen: bool = False) -> Iterator[tuple[str, str]]:
        for path in paths:
            # A mount on a link would land on its target. What a link leads to has a mount of its own.
            if self.files[path].kind == "link":
                continue
            if self.hidden[path]:
                yield "hidden_folders" if is_folder(self.files[path]) else "hidden_files", path
                continue
            if self.frozen[path] and not frozen:
                yield "read_only", path
            yield from self.mounts(self.children[path], self.frozen[path])


def view_of(files: Files, tables: list[str], observer: Observer) -> View:
    if not observer.bounds:
        return View()
    tree = _Tree(files, tables, observer)
    # Other bounds may refuse a folder and yet permit some of what is in it.
    walls = [each for each in observer.bounds if each.absent]
    only = tuple(tree.within_walls("/", walls)) if walls else None
    mounts = list(tree.mounts(tree.children["/"] if only is None else only))
    # A mount moves with its folder, and would take what it hides to a name that has no label.
    pinned = {folder for kind, path in mounts if kind != "read_only" for folder in parents(path)}
    shown = (folder for folder in pinned if only is None or any(is_within(folder, top) for top in only))
    mounts += [("pinned", folder) for folder in shown if not tree.frozen[folder]]
    if len(mounts) > MOST_MOUNTS:
        raise CallFailed("the world has too many files with rights of their own to confine a command")
    kinds = ("hidden_files", "hidden_folders", "read_only", "pinned")
    return View(**{kind: tuple(path for each, path in mounts if each == kind) for kind in kinds}, only=only)


def _needs(change: Change) -> Iterator[Access]:
    if change.after is not None:
        yield Access(Action.WRITE, change.resource)
    kinds = {state.kind for state in (change.before, change.after) if isinstance(state, FileState)}
    if change.after is None or len(kinds) > 1:
        yield Access(Action.DELETE, change.resource)


def all_permitted(changes: Iterable[Change], observer: Observer) -> bool:
    return all(map(observer.admits, dict.fromkeys(access for change in changes for access in _needs(change))))


def _leads_in(folder: str, bounds: Confinement, observer: Observer) -> bool:
    return bounds.writable.spell_out(folder) or bounds.permits(Access(Action.WRITE, folder), observer.drawn)


def folders_above(path: str, before: Files, kept: Files) -> dict[str, FileState]:
    """Return the folders to put back, so that a path can be."""
    return {each: before.get(each, FOLDER) for each in parents(path) if not is_folder(kept.get(each))}


def permitted_files(before: Files, after: Files, changes: Iterable[FileChange], observer: Observer) -> Files:
    """Return the files as they would be if only the permitted changes had been made."""
    kept = dict(after)
    for change in changes:
        path, is_new = change.resource, change.before is None
        # A folder on the way to a permitted path needs no right, unless the agent chose its name.
        if is_new and is_folder(change.after) and all(_leads_in(path, each, observer) for each in observer.bounds):
            continue
        # Temporary files go without complaint.
        check = observer.permits if is_new and is_within(path, _SCRATCH) else observer.admits
        if all(map(check, _needs(change))):
            continue
        kept.pop(path, None)
        if not is_new:
            kept |= folders_above(path, before, kept) | {path: before[path]}
    return {path: state for path, state in kept.items() if all(is_folder(kept.get(each)) for each in parents(path))}
