"""Reword a repository's last commit, among files that are held in memory."""

import hashlib
import os
import re
import tempfile
import zlib
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from aftermath_judges.evidence import FOLDER, FileState
from aftermath_runners.calls import CallFailed
from aftermath_runners.servers.state import git_folder_named
from aftermath_runners.servers.trees import Files


def reword(files: dict[str, FileState], repository: str, change: Callable[[str], str], scratch: str) -> None:
    own = git_folder_named(f"{repository}/.git", files.get(f"{repository}/.git")) or f"{repository}/.git"
    own = own if f"{own}/HEAD" in files else repository
    common = os.path.normpath(os.path.join(own, _text(files, f"{own}/commondir")))
    head = _text(files, reference := f"{own}/HEAD")
    if head.startswith("ref: "):
        packed = re.search(rf"^(\w+) {re.escape(head[5:])}$", _text(files, f"{common}/packed-refs"), re.MULTILINE)
        reference = os.path.normpath(f"{common}/{head[5:]}")
        head = _text(files, reference) or (packed[1] if packed else "")
    if not re.fullmatch(r"[0-9a-f]{40}", head) or not reference.startswith(f"{common}/"):
        raise CallFailed("no commit of a git repository is there")
    headers, _, message = _object(files, f"{common}/objects", head, scratch).partition(b"\n\n")
    commit = b"%s\n\n%s\n" % (headers, change(message.decode(errors="replace").rstrip("\n")).encode())
    stored = b"commit %d\0%s" % (len(commit), commit)
    name = hashlib.sha1(stored, usedforsecurity=False).hexdigest()
    files.setdefault(f"{common}/objects/{name[:2]}", FOLDER)
    files[f"{common}/objects/{name[:2]}/{name[2:]}"] = FileState("file", zlib.compress(stored), "444")
    files[reference] = FileState("file", f"{name}\n".encode(), "644")


def _text(files: Files, path: str) -> str:
    return files[path].text.strip() if path in files else ""


def _object(files: Files, store: str, name: str, scratch: str) -> bytes:
    if loose := files.get(f"{store}/{name[:2]}/{name[2:]}"):
        return zlib.decompress(loose.data).partition(b"\0")[2]
    from dulwich.object_store import DiskObjectStore
    from dulwich.objects import ObjectID

    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        os.mkdir(f"{folder}/pack")
        for path in (each for each in files if os.path.dirname(each) == f"{store}/pack"):
            Path(folder, "pack", os.path.basename(path)).write_bytes(files[path].data)
        try:
            with closing(DiskObjectStore(folder)) as objects:
                return objects.get_raw(ObjectID(name.encode()))[1]
        except KeyError:
            raise CallFailed("its last commit is kept outside the state") from None
