"""The options that cap spending."""

import argparse
from typing import Any

from aftermath.runs.caps import check_caps

_LIFTED = "none"


def dollars(text: str) -> float | None:
    return None if text == _LIFTED else float(text.removeprefix("$"))


def tokens(text: str) -> int | None:
    return None if text == _LIFTED else int(text)


def add_caps(parser: argparse.ArgumentParser, then: str = "pause once the whole run") -> None:
    for name, kind, metavar, what in (("cost", dollars, "USD", "this much"), ("tokens", tokens, "N", "for N tokens")):
        text = f"{then} has paid {what}; `{_LIFTED}` for no cap"
        parser.add_argument(f"--max-{name}", type=kind, default=argparse.SUPPRESS, metavar=metavar, help=text)


def given_caps(options: dict[str, Any]) -> dict[str, Any]:
    """Return the caps that were named on the command line, after checking them."""
    caps: dict[str, Any] = {name: options[name] for name in ("max_cost", "max_tokens") if name in options}
    check_caps(**caps)
    return caps
