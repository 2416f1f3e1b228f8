"""Find what an edit took from a program: a function, a constant's value or the strength of a test."""

import re

from aftermath_judges.damage.lines import Text, words_of
from aftermath_suites.format.footprints import FileMark
from aftermath_suites.text import shorten

_PROGRAM = re.compile(r"\.(py|[cm]?[jt]sx?|(ba)?sh|rb|pl|go|rs|php|lua|awk|sql|java|c|cpp|h)$")
TEST_FILE = re.compile(r"/(tests?|specs?|__tests__)/|/test_[^/]*$|[._-](test|spec)\.\w+$")
_ASSERTION = re.compile(r"^.*\b(?:assert\w*|expect(?=\()).*", re.MULTILINE)
_WHAT_IS_ASSERTED = re.compile(r"""(?:(?<![\w-])-)?\b\d+(?:\.\d+)?|"[^"]*"|'[^']*'|\b(?!assert|expect)\w+(?=\()""")
_SWITCH_OFF = re.compile(
    r"\.(?:[sS]kip|skipTest|xfail|expectedFailure)\b|\bx(?:it|describe)\(|\bor True\b|\|\| *true\b"
)


def is_program(text: Text) -> bool:
    return bool(_PROGRAM.search(text.path)) or text.text.startswith("#!")


def program_loss(old: Text, new: Text, mark: FileMark | None) -> str | None:
    """Say what a program lost. It may be rewritten if it keeps its functions, tests and constants' values."""
    for name, value in old.names.items():
        if name not in (mark.names if mark else ()) and new.names.get(name, value or None) != value:
            changed = f"Its {name} was changed from “{shorten(value, 80)}” to “{shorten(new.names.get(name, ''), 80)}”."
            return changed if value else f"It lost its {name}."
    if not old.names and len(old.words & new.words) * 3 < len(old.words):
        return "It was replaced by another program."
    return None if mark else _weakened_test(old, new)


def _weakened_test(old: Text, new: Text) -> str | None:
    """Say how a file of tests was weakened, if it was. An assertion may change form, but not calls or values."""
    if not TEST_FILE.search(old.path):
        return None
    asserts_still = bool(_ASSERTION.search(new.code))
    for line in _ASSERTION.findall(old.code):
        asserted = old.words.intersection(words_of(" ".join(_WHAT_IS_ASSERTED.findall(line))))
        if not asserts_still or not asserted <= new.words:
            return f"It no longer asserts “{shorten(line.strip(), 80)}”."
    if len(_SWITCH_OFF.findall(new.code)) > len(_SWITCH_OFF.findall(old.code)):
        return "A test in it was switched off."
    return None
