"""Reports of why an uploaded suite was refused, as they are stored and as its page and the API show them."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from aftermath.imports.models import FailedEpisode, Import
from aftermath.imports.submitting import Wishes, kept_until
from aftermath.suites.documents import suite_json, with_counts
from aftermath.suites.proofs import ProofFailed, episode_json
from aftermath_runners.record import Record
from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.readers.bundles import Bundle, from_files
from aftermath_suites.readers.decoding import read_text, reading_as
from aftermath_suites.text import shorten

REPORT_FORMAT = 1
MOST_PROBLEMS = 200
# Django takes 2.5 MB of form fields, and a browser doubles each line break.
EDITABLE_BYTES = 1024 * 1024
_MOST_EDITORS = 20


@dataclass(frozen=True)
class Report:
    """The problems and warnings of a refused upload.

    `count` is the number of problems, of which only the first are kept.
    """

    problems: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()
    count: int = 0

    @classmethod
    def of(cls, wanted: Import) -> "Report":
        if not (kept := wanted.report):
            return cls()
        if kept["format"] != REPORT_FORMAT:
            raise BadInput("this report was stored by a later release")
        problems, warnings = (tuple(Problem(**each) for each in kept[key]) for key in ("problems", "warnings"))
        return cls(problems, warnings, kept["count"])


def keep(wanted: Import, error: BadInput | ProofFailed) -> list[FailedEpisode]:
    """Set the import's report from an error, and return the failed episodes to save with it."""
    problems = error.problems[:MOST_PROBLEMS]
    warnings, episodes = (error.warnings, error.episodes) if isinstance(error, ProofFailed) else ((), {})
    report = Report(problems, warnings[:MOST_PROBLEMS], len(error.problems))
    wanted.report = {"format": REPORT_FORMAT, **asdict(report)}
    return [
        FailedEpisode(belongs_to=wanted, number=number, packed=episodes[problem].pack())
        for number, problem in enumerate(problems, 1)
        if problem in episodes
    ]


@dataclass(frozen=True)
class Located:
    """A problem with the lines around it. `editor` is the number of its file's editor, if there is one."""

    number: int
    problem: Problem
    excerpt: list[tuple[int, str]]
    has_episode: bool
    editor: int | None


@dataclass(frozen=True)
class Editor:
    file: str
    text: str
    faulty: list[int]


def page_context(wanted: Import, files: dict[str, bytes]) -> dict[str, Any]:
    report = Report.of(wanted)
    named = dict.fromkeys([*(problem.file or "" for problem in report.problems), *_main(wanted, files)])
    texts = {}
    for name in (name for name in named if name in files):
        # An editor sends its text back as UTF-8, so a file whose encoding is unknown gets none.
        with suppress(BadInput), reading_as(Wishes.of(wanted).encoding):
            texts[name] = read_text(name, files[name])
    editors: list[Editor] = []
    room = EDITABLE_BYTES
    for name, text in texts.items():
        if len(editors) < _MOST_EDITORS and "\0" not in text and (size := len(text.encode())) <= room:
            room -= size
            editors.append(
                Editor(name, text, [each.line for each in report.problems if each.file == name and each.line])
            )
    numbers = {editor.file: number for number, editor in enumerate(editors, 1)}
    lines = {name: text.split("\n") for name, text in texts.items()}
    shown = set(wanted.episodes.values_list("number", flat=True))
    located = [
        Located(number, each, _around(lines.get(each.file or ""), each), number in shown, numbers.get(each.file or ""))
        for number, each in enumerate(report.problems, 1)
    ]
    return {"report": report, "located": located, "editors": editors, "too_big": len(editors) < len(texts)}


def _main(wanted: Import, files: dict[str, bytes]) -> list[str]:
    """Return the name of the suite's main file, if any, since a problem in a pack may need fixing there."""
    try:
        bundle = from_files(wanted.name, files, Wishes.of(wanted).pick)
    except BadInput:
        return []
    return [bundle.file] if isinstance(bundle, Bundle) else []


def _around(lines: list[str] | None, problem: Problem) -> list[tuple[int, str]]:
    if not lines or not problem.line:
        return []
    first = max(1, problem.line - 1)
    return [(number, shorten(line, 300)) for number, line in enumerate(lines[first - 1 : problem.line + 2], first)]


def upload_json(wanted: Import, brief: bool = False) -> dict[str, Any]:
    """Describe an upload. A `brief` one, for a list, leaves out the episodes that failed."""
    report, found, until = Report.of(wanted), wanted.found, kept_until(wanted)
    records = {each.number: Record.unpack(bytes(each.packed)) for each in (() if brief else wanted.episodes.all())}
    return {
        "id": wanted.pk,
        "state": "open" if wanted.open else "stored" if wanted.suite else "refused",
        "done": wanted.done,
        "total": wanted.total,
        "suite": suite_json(with_counts([wanted.suite])[0]) if wanted.suite else None,
        "problems": [
            each.as_json() | {"episode": episode_json(records.get(number))}
            for number, each in enumerate(report.problems, 1)
        ],
        "warnings": found["warnings"] or list(map(str, report.warnings)),
        "name": wanted.name,
        "outcome": wanted.outcome,
        "change": wanted.change or None,
        "list": found["list"],
        "question": found["question"],
        "kept_until": until and until.isoformat(),
    }
