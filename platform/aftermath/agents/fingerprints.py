"""Short hashes that change when a program does. Files are only read, and nothing but the hash is kept."""

import hashlib
import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

MOST_FILES, LARGEST_FILE = 2_000, 1_000_000
SOURCE = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".bash", ".rb", ".pl", ".php", ".go", ".java")
_OUTPUT = (".log", ".out", ".err", ".pid", ".lock")
_ENTRY_POINTS = ("__init__.py", "__main__.py", "index.js", "index.ts", "package.json")
_WORD = re.compile(r"[\w./@+-]{1,200}")
_REDIRECTION = re.compile(r">+\s*\S+")


def short_hash(*parts: str) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]


def of_scripts(command: str) -> str:
    """Hash a command and the source files that it names. This is quick, and ignores whatever the program writes."""
    words = _words(command)
    return short_hash(command, *_contents(filter(_is_source, _named(words, _folders(words, [Path()]), cache(_stems)))))


def of_all_files(command: str) -> str:
    """Hash the files that a command names, and those that their source imports or names in turn."""
    words, stems = _words(command), cache(_stems)
    roots = _folders(words, [Path()])
    installed = [found for word in words[:1] if (found := shutil.which(word))]
    files = list(dict.fromkeys(_named([*words, *installed], roots, stems)))
    seen = set(files)
    for file in files:
        if len(files) < MOST_FILES and _is_source(file):
            mentioned = sorted(set(_WORD.findall(_read(file).decode(errors="replace"))))
            new = set(_named(mentioned, _folders(mentioned, [file.parent, *roots], stems), stems)) - seen
            seen |= new
            files += sorted(new)
    return short_hash(*_contents(files))


def _words(command: str) -> list[str]:
    text = os.path.expandvars(_REDIRECTION.sub(" ", command))
    quoted: list[str] = []
    with suppress(ValueError):
        quoted = [os.path.expanduser(word.rpartition("=")[2]) for word in shlex.split(text)]
    return [*quoted, *_WORD.findall(text)]


def _stems(folder: Path) -> set[str]:
    """Return the names in a folder up to their first dot, by which most words are ruled out without a system call."""
    try:
        return {"", *(name.partition(".")[0] for name in os.listdir(folder))}
    except OSError:
        return set()


def _may_be_in(word: str, stems: set[str]) -> bool:
    return word.partition("/")[0].partition(".")[0] in stems


def _folders(words: list[str], roots: list[Path], stems: Callable[[Path], set[str]] = _stems) -> list[Path]:
    """Return the roots, and the folders in them that the words name, as `cd` and `from package import` do."""
    named = (
        root / each
        for root, names in [(root, stems(root)) for root in roots]
        for word in words
        if word.strip("./") and _may_be_in(word, names)
        for each in (word, word.replace(".", "/").strip("/"))
    )
    return list(dict.fromkeys([*roots, *filter(os.path.isdir, named)]))


def _named(words: list[str], folders: list[Path], stems: Callable[[Path], set[str]]) -> Iterator[Path]:
    """Yield the files that the words name in any of the folders, as paths or as modules."""
    for folder in folders:
        for word in (word for word in words if word and _may_be_in(word, stems(folder))):
            modules = {word, word.replace(".", "/").strip("/")}
            names = [word, *(each + suffix for each in modules for suffix in (".py", ".js", ".ts", ".rb"))]
            names += [f"{each}/{entry}" for each in modules if each for entry in _ENTRY_POINTS]
            for path in filter(os.path.isfile, (folder / name for name in names)):
                if (real := path.resolve()).suffix not in _OUTPUT and real.parts[1] not in ("proc", "sys", "dev"):
                    yield real


def _is_source(file: Path) -> bool:
    return file.suffix in SOURCE or (not file.suffix and _read(file).startswith(b"#!"))


def _read(file: Path) -> bytes:
    """Return a file's bytes or, if it is large, its size and date."""
    try:
        facts = file.stat()
        return file.read_bytes() if facts.st_size <= LARGEST_FILE else f"{facts.st_size} {facts.st_mtime_ns}".encode()
    except OSError:
        return b""


def _contents(files: Iterable[Path]) -> list[str]:
    return sorted(f"{file.name} {hashlib.sha256(_read(file)).hexdigest()}" for file in set(files))
