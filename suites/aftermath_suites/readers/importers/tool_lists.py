"""Import a list of tools wherever a suite is accepted, as its plain draft."""

import posixpath

from aftermath_suites.drafting.plain import draft
from aftermath_suites.drafting.tool_lists import recognise
from aftermath_suites.problems import Problem
from aftermath_suites.readers.document import Document
from aftermath_suites.readers.importers.entries import slug


def convert(file: str, text: str) -> Document | None:
    """Draft a suite that is named after the file, or return None if the file lists no tools."""
    if not (listed := recognise(file, text)):
        return None
    drafted = draft(slug(posixpath.basename(file).partition(".")[0], "tools"), listed)
    notes = ("These are tools, so a suite was drafted around them.", *drafted.notes)
    return Document(file, drafted.data, warnings=[Problem(note, file) for note in notes], named_after=file)
