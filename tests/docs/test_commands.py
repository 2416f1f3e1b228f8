"""The commands and flags that the README and the manual show are ones that the command line takes."""

import re
import shlex
from pkgutil import iter_modules

from django.core.management import load_command_class

from aftermath.cli import guard_parser
from aftermath.management import commands
from support.commands import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
NAMES = ["guard", *(each.name for each in iter_modules(commands.__path__))]


def parser(name):
    if name == "guard":
        return guard_parser()
    return load_command_class("aftermath", name).create_parser("aftermath", name)


def examples(page):
    """The arguments of each `aftermath` command in a page's shell blocks."""
    script = "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE))
    lines = re.findall(r"(?<![\w/-])aftermath ([a-z][^\n|<>)]*)", script.replace("\\\n", " "))
    return [shlex.split(line, comments=True) for line in lines]


def test_every_example_is_a_command_line_that_parses():
    found = [words for page in PAGES for words in examples(page)]

    for name, *arguments in found:
        parser(name).parse_args(arguments)
    assert len(found) > 50


def test_every_flag_in_the_prose_exists():
    helps = [parser(name).format_help() for name in NAMES]
    benchmarks = [path.read_text() for path in (ROOT / "benchmarks").glob("*.py")]
    known = set(re.findall(r"--[a-z-]+", " ".join([*helps, *benchmarks])))

    named = {(page.name, flag) for page in PAGES for flag in re.findall(r"`(--[a-z-]+)", page.read_text())}
    assert {(page, flag) for page, flag in named if flag not in known} == set()
