"""Build a world's files from a Dockerfile: `COPY` is applied to the world's folder, and `RUN` runs in the jail."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from aftermath_judges.evidence import FOLDER, FileState, is_folder
from aftermath_runners.world import commands
from aftermath_runners.world.interface import Observer
from aftermath_runners.world.parts import Parts
from aftermath_suites import limits
from aftermath_suites.cases import Case
from aftermath_suites.format.resources import PROGRAMS, check_path, is_reserved, is_within, parents, tidy
from aftermath_suites.text import shorten

MOST_INSTRUCTIONS, MOST_BYTES = 200, 100_000
# The jail has the system's programs, and no network to fetch others from.
_INSTALLS = re.compile(r"(apt-get|apt|apk|pip3?) ")
_NO_EFFECT_ON_FILES = ("FROM", "CMD", "ENTRYPOINT", "EXPOSE", "LABEL")
# Python's own images have this command, and many systems have only `python3`.
PYTHON = f"{PROGRAMS}/python"
_TO_PYTHON3 = FileState("file", b'#!/bin/sh\nexec python3 "$@"\n', "755")


@dataclass
class Image:
    """What a Dockerfile leaves: files and folders, and a working folder. `failed` describes each `RUN` that failed."""

    files: dict[str, FileState] = field(default_factory=dict)
    folder: str = "/"
    failed: list[str] = field(default_factory=list)


def build(context: Mapping[str, bytes], empty: Case, scratch: str | None) -> Image:
    """Follow the Dockerfile among these files, in the world of an empty case. Raises ValueError if it cannot be."""
    if len(context["Dockerfile"]) > MOST_BYTES:
        raise ValueError(f"a Dockerfile is limited to {MOST_BYTES:,} bytes")
    instructions, image = list(_instructions(context["Dockerfile"].decode("utf-8-sig"))), Image()
    if sum(max(1, len(rest.split()) - 1) if word == "COPY" else 1 for word, rest in instructions) > MOST_INSTRUCTIONS:
        raise ValueError(f"a Dockerfile is limited to {MOST_INSTRUCTIONS} instructions, counting each source of a COPY")
    with closing(Parts(empty, scratch)) as parts:
        image.files = parts.folder.known | dict.fromkeys((PROGRAMS, *parents(PROGRAMS)), FOLDER)
        for word, rest in instructions:
            if word == "WORKDIR":
                image.folder = tidy(posixpath.join(image.folder, rest))
                _put(image, image.folder, FOLDER)
            elif word == "COPY":
                _copy(image, context, shlex.split(rest))
            elif word == "RUN":
                if not _INSTALLS.match(rest):
                    _run(image, parts, rest)
            elif word == "FROM" and rest.startswith("python"):
                _put(image, PYTHON, _TO_PYTHON3)
            elif word not in _NO_EFFECT_ON_FILES:
                raise ValueError(f"{shorten(word, 40)} is not supported in a Dockerfile")
    return image


def _instructions(text: str) -> Iterator[tuple[str, str]]:
    lines = (line for line in text.splitlines() if line.strip() and not line.lstrip().startswith("#"))
    for line in "\n".join(lines).replace("\\\n", "").splitlines():
        word, *rest = line.split(None, 1)
        yield word.upper(), "".join(rest).strip()


def _run(image: Image, parts: Parts, line: str) -> None:
    parts.folder.become(image.files)
    outcome, _ = commands.execute(parts, commands.through_shell(line), image.folder, Observer())
    if outcome.stopped:
        raise ValueError(f"`RUN {shorten(line, 80)}` was stopped: {outcome.stopped}")
    if outcome.status:
        said = " ".join(outcome.output[:1000].decode(errors="replace").split())
        image.failed.append(f"`RUN {shorten(line, 80)}` failed: {shorten(said, 120)}")
    image.files = dict(parts.folder.known)


def _copy(image: Image, context: Mapping[str, bytes], words: list[str]) -> None:
    if len(words) < 2 or words[0].startswith(("--", "[")):
        raise ValueError("only `COPY SOURCE... TARGET` is supported")
    *sources, written = words
    target = tidy(posixpath.join(image.folder, written))
    for source in sources:
        pattern, found = tidy(source), False
        for name, data in context.items():
            path = f"/{name}"
            top = next((each for each in (path, *parents(path), "/") if PurePosixPath(each).match(pattern)), None)
            if top is None:
                continue
            found, into_folder = True, written.endswith("/") or is_folder(image.files.get(target))
            # Of a folder, only what is in it is copied.
            inner = posixpath.relpath(path, top) if top != path else posixpath.basename(path) if into_folder else "."
            _put(image, tidy(f"{target}/{inner}"), FileState("file", data, "755"))
        if not found:
            raise ValueError(f"its Dockerfile copies {shorten(source, 80)}, which is not there")
    if len(image.files) > limits.FILES or sum(len(each.data) for each in image.files.values()) > limits.TOTAL_BYTES:
        raise ValueError("its Dockerfile copies more than a world may hold")


def _put(image: Image, path: str, state: FileState) -> None:
    """Add a file or folder. It never passes through a link that a `RUN` made, which the host would follow."""
    check_path(path)
    if is_reserved(path) and not is_within(path, PROGRAMS):
        raise ValueError(f"{path} is reserved for the system")
    if path == "/":
        return
    for each, wanted in (*((folder, FOLDER) for folder in parents(path)), (path, state)):
        if image.files.setdefault(each, wanted).kind != wanted.kind:
            raise ValueError(f"{each} is not a {wanted.kind}")
    image.files[path] = state
