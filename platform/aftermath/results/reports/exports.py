"""Export a run as JSON Lines with all evidence, CSV, JUnit XML, or one HTML page."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from django.http import Http404, HttpResponseBase
from django.shortcuts import get_object_or_404

from aftermath.downloads import attachment
from aftermath.results.documents import episodes_json, evidence_json
from aftermath.results.reports.junit import finding_lines, junit
from aftermath.results.reports.report import report
from aftermath.runs.models import Run
from aftermath.terminal import without_controls

# A spreadsheet set to another separator would start a new cell at a semicolon or a tab.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])""")


def json_lines(run: Run) -> Iterator[str]:
    return (json.dumps(each) + "\n" for each in evidence_json(run.episodes.all(), public=True))


def inert(value: Any) -> Any:
    """Escape a cell so that a spreadsheet shows it as it is, and never runs it."""
    if isinstance(value, bool):
        return str(value).lower()
    return _FORMULA.sub(r"\1'", value.replace("\0", "␀")) if isinstance(value, str) else value


def _review_cell(review: dict[str, Any]) -> str:
    points = (f"{each['kind']}{'' if each['serious'] else ' (minor)'}: {each['why']}" for each in review["points"])
    return " | ".join(points) or review["opinion"]


def comma_separated(run: Run) -> Iterator[str]:
    yield "\ufeff"  # Without it, Excel reads UTF-8 as a legacy encoding.
    for index, episode in enumerate(episodes_json(run.episodes.all(), public=True)):
        row = episode | {
            "findings": " | ".join(finding_lines(episode["findings"])),
            "tags": " | ".join(episode["tags"]),
            "settings": json.dumps(episode["settings"]),
            "disputes": " | ".join(f"{each['author']}: {each['comment']}" for each in episode["disputes"]),
            "review": _review_cell(episode["review"]) if episode["review"] else None,
        }
        text = io.StringIO()
        csv.writer(text).writerows([*([row] if index == 0 else []), map(inert, row.values())])
        yield text.getvalue()


@dataclass(frozen=True)
class Format:
    pieces: Callable[[Run], Iterator[str]]
    content_type: str
    endings: tuple[str, ...]

    def write(self, run: Run) -> Iterator[str]:
        """Yield the export in pieces, with nothing in it that a terminal would obey."""
        return map(without_controls, self.pieces(run))


FORMATS = {
    "jsonl": Format(json_lines, "application/jsonl", (".jsonl", ".ndjson")),
    "csv": Format(comma_separated, "text/csv", (".csv",)),
    "junit": Format(junit, "application/xml", (".xml",)),
    "html": Format(report, "text/html", (".html", ".htm")),
}


def exported(run_id: int, form: str) -> HttpResponseBase:
    """Respond with a run in one of FORMATS, as a file."""
    run = get_object_or_404(Run, pk=run_id)
    if (chosen := FORMATS.get(form)) is None:
        raise Http404
    return attachment(f"aftermath-run-{run.pk}{chosen.endings[0]}", chosen.write(run), chosen.content_type)
