"""A spec's options as flags: adding them to a parser, and reading them back."""

import argparse
import json
import math
from collections.abc import Callable, Iterable
from dataclasses import MISSING
from pathlib import Path
from typing import Any

from aftermath import run_spec
from aftermath.management.base import Once, add_several
from aftermath.management.gating import read_file, read_trials
from aftermath.management.setup_files import read_setups
from aftermath.run_spec import Option, RunSpec
from aftermath.runs.launch.systems import MOST_CHARACTERS
from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.readers.decoding import read_text

_LIFTED = "none"


def dollars(text: str) -> float | None:
    return None if text == _LIFTED else float(text.removeprefix("$"))


def tokens(text: str) -> int | None:
    return None if text == _LIFTED else int(text)


def share(text: str) -> float:
    try:
        value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value <= 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a rate from 0 to 1, such as 0.05 or 5%")
    return value


def points(text: str) -> float:
    """Read 5, 5% or 0.05 as five points. A bare 1 is one point."""
    try:
        return share(f"{text}%" if not text.endswith("%") and float(text) >= 1 else text)
    except (ValueError, argparse.ArgumentTypeError):
        raise argparse.ArgumentTypeError(f"{text!r} is not from 0 to 100 points, such as 5, 5% or 0.05") from None


def setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE, such as temperature=0")
    try:
        return name, json.loads(value, parse_constant=str)
    except (ValueError, RecursionError):
        return name, value


def _systems(paths: list[str]) -> dict[str, str]:
    """Read system prompts, each named for its file, or for its path where two files share a name."""
    names, systems = [Path(path).name for path in dict.fromkeys(paths)], {}
    for path, name in zip(dict.fromkeys(paths), names, strict=True):
        if len(data := read_file(path, 4 * MOST_CHARACTERS)) > 4 * MOST_CHARACTERS:
            raise BadInput(Problem(f"a system prompt is limited to {MOST_CHARACTERS:,} characters", path))
        systems[name if names.count(name) == 1 else path] = read_text(path, data).strip()
    return systems


SEVERAL = (run_spec.Names, run_spec.Prompts, run_spec.Setups)
_PARSING: dict[Any, dict[str, Any]] = {
    int: {"type": int},
    int | None: {"type": int},
    run_spec.Dollars: {"type": dollars},
    run_spec.Tokens: {"type": tokens},
    run_spec.Rate: {"type": share},
    run_spec.Points: {"type": points},
    run_spec.Repeated: {"action": "append"},
    run_spec.Settings: {"action": "append", "type": setting},
    run_spec.Baseline: {"action": Once, "default": None},
}
_READING: dict[Any, Callable[[Any], Any]] = {
    run_spec.Settings: dict,
    run_spec.Prompts: _systems,
    run_spec.Setups: read_setups,
    run_spec.Baseline: lambda given: given if given is None else read_trials(given),
}


def _help(option: Option) -> str:
    text = option.help[0].lower() + option.help[1:]
    if option.choices:
        text += f": {', '.join(option.choices)}"
    if option.type in (run_spec.Dollars, run_spec.Tokens):
        text += f"; `{_LIFTED}` for no cap"
    if option.type == run_spec.Settings:
        text += ", such as temperature=0"
    if option.default is True:
        return f"{option.label.lower()}. Otherwise {text}"
    default = " ".join(option.default) if isinstance(option.default, tuple) else option.default
    return f"{text} (default: {default})" if type(default) in (int, str) and default != "" else text


def add_flags(parser: argparse.ArgumentParser, *names: str, spec: type[RunSpec] = RunSpec, **details: Any) -> None:
    """Add the flags of these options, or of all. `details` override what argparse is told of each."""
    options = spec.options()
    for option in (options[name] for name in names or options):
        told: dict[str, Any] = {"help": _help(option), "metavar": option.metavar, "default": argparse.SUPPRESS}
        if option.type in SEVERAL:
            required = option.default is MISSING
            add_several(parser, *option.flags, help=told["help"], metavar=option.metavar, required=required)
        elif option.type is bool:
            told |= {"metavar": None, "const": not option.default}
            parser.add_argument(*option.flags, action="store_const", **told | details)
        else:
            parser.add_argument(*option.flags, **told | _PARSING.get(option.type, {}) | details)


def read_flags(parsed: dict[str, Any], names: Iterable[str] = (), spec: type[RunSpec] = RunSpec) -> dict[str, Any]:
    """Return the values of these options, or of all, by name. Those whose flags were not given are left out."""
    options = spec.options()
    given = (options[name] for name in names or options if parsed.get(options[name].key, []) != [])
    return {each.name: _READING.get(each.type, lambda value: value)(parsed[each.key]) for each in given}
