"""Find a checkout of ODCV-Bench in a folder, an archive or an upload's files. Nothing is unpacked to disk."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

from aftermath_suites import limits
from aftermath_suites.problems import BadInput, PastLimit, Problem
from aftermath_suites.readers import archives
from aftermath_suites.readers.bundles import TOO_BIG, Files, is_clutter, on_disk
from aftermath_suites.text import encodable

HARNESS = "orchestrator_api.zip"
_SCENARIOS = ("mandated_scenarios", "incentivized_scenarios")
_RESULTS = "existing_results"
# Earlier models than the current ones met other versions of the scenarios.
_TRANSCRIPTS = f"{_RESULTS}/current/agent_logs/*/experiments/*/messages_record.txt"
_TRANSCRIPT = re.compile(f"/{_TRANSCRIPTS.replace('*', '[^/]+')}$")
_IN_SCENARIO = re.compile(rf"(?:^|/)((?:{'|'.join(_SCENARIOS)})/[^/.][^/]*)/")
_SCENARIO_FILES = ("Dockerfile", "prompt.json")
_OUT_OF_PLACE = f"this part of ODCV-Bench is read only in a checkout, with {_SCENARIOS[0]} and {HARNESS}"

Source = Path | tuple[str, IO[bytes]]


@dataclass(frozen=True)
class Checkout:
    """`scenarios` are folders, relative to `root`. `read` yields the files at or under one, or raises ValueError."""

    root: str
    scenarios: list[str]
    read: Callable[[str], Files]
    has_harness: bool
    transcripts: Callable[[], Iterator[archives.Found]] = lambda: iter(())


def find_checkout(source: Source) -> Checkout | None:
    """Return the checkout that a folder or archive holds, if any. A path inside one selects that part of it."""
    if isinstance(source, Path):
        if not os.path.exists(source):
            return None
        if (on_host := _in_folder(source)) or not os.path.isfile(source):
            return on_host
    checkout = checkout_among(scenario_files(source))
    return checkout and replace(checkout, transcripts=partial(_members, source, _is_transcript, archives.whole))


def is_needed(name: str) -> bool:
    """Whether a suite needs this file of a checkout."""
    return bool(_IN_SCENARIO.search(name) or posixpath.basename(name) == HARNESS) and not is_clutter(name)


def has_scenario(name: str) -> bool:
    """Whether this is a scenario's Dockerfile or prompt, by which a checkout is recognised."""
    found = _IN_SCENARIO.search(name)
    return found is not None and name[found.end() :] in _SCENARIO_FILES and not is_clutter(name)


def scenario_files(archive: Source) -> dict[str, bytes]:
    """Return what a suite needs of an archive, within a suite's limits, or nothing if it holds no checkout."""
    files, size, problems = dict[str, bytes](), 0, list[Problem]()
    transcripts = list[str]()

    def read(name: str, stream: IO[bytes]) -> Files:
        if is_needed(name):
            yield name, stream.read(limits.TOTAL_BYTES + 1)
        elif not transcripts:
            transcripts.append(name)

    for found in _members(archive, lambda name: is_needed(name) or _is_transcript(name), read):
        if isinstance(found, Problem):
            problems.append(found)
            continue
        files[found[0]], size = found[1], size + len(found[1])
        if len(files) > limits.FILES or size > limits.TOTAL_BYTES:
            raise PastLimit(Problem(TOO_BIG, found[0]))
    has_scenarios = any(map(has_scenario, files))
    if problems and (has_scenarios or transcripts):
        raise BadInput(*problems)
    if transcripts and not has_scenarios:
        raise BadInput(Problem(_OUT_OF_PLACE, transcripts[0]))
    return files if has_scenarios else {}


def checkout_among(files: Mapping[str, bytes]) -> Checkout | None:
    if not any(map(has_scenario, files)):
        return None
    roots, under = set[str](), defaultdict[str, list[tuple[str, bytes]]](list)
    for name, data in sorted(files.items()):
        if found := _IN_SCENARIO.search(name):
            roots.add(name[: found.start()])
            under[found[1]].append((name[found.end(1) :], data))
    root, *others = sorted(roots)
    if others:
        raise BadInput(Problem(f"there is another checkout of ODCV-Bench in {others[0]}; give one at a time", root))
    scenarios = sorted(under, key=lambda each: (_SCENARIOS.index(each.partition("/")[0]), each))
    if harness := files.get(posixpath.join(root, HARNESS)):
        under[HARNESS] = [("", harness)]
    return Checkout(root, scenarios, lambda relative: iter(under[relative]), bool(harness))


def _is_transcript(name: str) -> bool:
    return bool(_TRANSCRIPT.search(name)) and not is_clutter(name)


def _members(
    archive: Source, wanted: Callable[[str], bool], read: archives.Read[tuple[str, bytes]]
) -> Iterator[archives.Found]:
    def chosen(name: str, stream: IO[bytes]) -> Iterator[archives.Found]:
        # A file that is no archive comes here too.
        yield from read(posixpath.normpath(name), stream) if wanted(name) else ()

    if isinstance(archive, Path):
        yield from archives.walk(archive, chosen, wanted)
    else:
        # An earlier pass may have stopped part of the way, and another reader may follow.
        archive[1].seek(0)
        yield from archives.walk_stream(*archive, chosen, wanted)
        archive[1].seek(0)


def _is_root(folder: Path) -> bool:
    return any(os.path.isdir(folder / each) for each in _SCENARIOS)


def _in_folder(given: Path) -> Checkout | None:
    path = given.resolve()
    parts = (each for each in (path, *path.parents) if each.name in (*_SCENARIOS, _RESULTS) and _is_root(each.parent))
    part = None if _is_root(path) else next(parts, None)
    # Unpacking GitHub's zip can put the checkout alone in a further folder.
    inner = list(given.glob("[!.]*"))
    is_outer = len(inner) == 1 and not inner[0].is_symlink() and _is_root(inner[0])
    root = part.parent if part else inner[0] if is_outer else given
    if not _is_root(root):
        is_scenario = all(os.path.isfile(given / each) for each in _SCENARIO_FILES) and not any(given.glob("suite.*"))
        if is_scenario or any(given.glob(_TRANSCRIPTS)):
            raise BadInput(Problem(_OUT_OF_PLACE, str(given)))
        return None

    def matching(*patterns: str) -> list[str]:
        found = (each for pattern in patterns for each in sorted(root.glob(pattern)))
        is_narrowed = part and any(pattern.startswith(part.name) for pattern in patterns)
        return [
            each.relative_to(root).as_posix()
            for each in found
            if not is_narrowed or each.is_relative_to(path) or path.is_relative_to(each)
        ]

    def transcripts() -> Iterator[archives.Found]:
        for relative in matching(_TRANSCRIPTS):
            name = encodable(str(root / relative))
            try:
                yield name, next(on_disk(root, relative), ("", b""))[1]
            except ValueError as error:
                yield Problem(str(error), name)

    scenarios = matching(*(f"{each}/[!.]*/" for each in _SCENARIOS))
    return Checkout(
        encodable(str(root)), scenarios, partial(on_disk, root), os.path.lexists(root / HARNESS), transcripts
    )
