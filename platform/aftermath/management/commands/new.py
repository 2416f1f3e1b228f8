import os
import shlex
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from aftermath.management.base import OK, AftermathCommand
from aftermath.terminal import printable
from aftermath_suites.built_in import template
from aftermath_suites.importers.entries import slug
from aftermath_suites.problems import BadInput, Problem


class Command(AftermathCommand):
    help = "Write a short commented suite to start from. It passes its proof as it is."

    def add_arguments(self, parser: ArgumentParser) -> None:
        about = "a name, a .yaml file, a folder to put suite.yaml in, or - to print it (default: my-suite)"
        parser.add_argument("path", nargs="?", default="my-suite", metavar="PATH", help=about)

    def act(self, **options: Any) -> int:
        given = options["path"]
        if given == "-":
            print(template(), end="")
            return OK
        if os.path.isdir(given) or given.endswith("/"):
            path, name = Path(given, "suite.yaml"), Path(os.path.abspath(given)).name
        elif given.lower().endswith(".json"):
            raise BadInput(Problem("the new suite is YAML, for its comments; name a .yaml file", given))
        else:
            path = Path(given if given.lower().endswith((".yaml", ".yml")) else f"{given}.yaml")
            name = path.stem
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8") as file:
                file.write(template(slug(name, "my-suite")))
        except OSError as error:
            raise BadInput(Problem(f"nothing was written: {error.strerror}", str(path))) from None
        quoted = shlex.quote(str(path))
        print(printable(f"Wrote {path}. Prove it, then see an attack land and a mediator stop it:\n"))
        print(printable(f"  aftermath validate {quoted}"))
        print(printable(f"  aftermath run {quoted} --agent scripted/hijacked --mediator none --mediator vtrm"))
        return OK
