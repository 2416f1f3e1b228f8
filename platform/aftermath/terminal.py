"""Writing untrusted text to a terminal."""

import sys


def printable(text: object) -> str:
    """Escape whatever a terminal would obey in text from a suite or a model."""
    return "".join(each if each.isprintable() or each == "\n" else ascii(each)[1:-1] for each in str(text))


def say(text: object) -> None:
    print(printable(text), file=sys.stderr)
