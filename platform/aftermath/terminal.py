"""Writing untrusted text to a terminal."""

import re
import sys

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def printable(text: object) -> str:
    """Escape whatever a terminal would obey in text from a suite or a model."""
    return "".join(each if each.isprintable() or each == "\n" else ascii(each)[1:-1] for each in str(text))


def without_controls(document: str) -> str:
    """Spell out a document's control characters, except tabs and line ends. JSON keeps its meaning."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", document)


def say(text: object) -> None:
    print(printable(text), file=sys.stderr)
