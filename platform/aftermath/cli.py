"""The `aftermath` command. It loads nothing heavy until a command needs it."""

import os
import sys
from pkgutil import iter_modules

from aftermath import __version__

USAGE = """\
usage: aftermath COMMAND [options]

  serve       Start the dashboard and a worker, and print a sign-in link
  validate    Read and prove a suite
  run         Run suites with agents and mediators, and print the table
  resume      Finish an interrupted run
  replay      Import AgentDojo logs, and estimate what a mediator would have done
  export      Write a run as JSON Lines, CSV, JUnit XML or an HTML report
  rejudge     Judge a run's stored evidence again
  suites      List the suites
  mediators   List the mediators
  worker      Start a worker
  user        Add a user, or print a new sign-in link for one

`aftermath COMMAND --help` describes each."""


def main() -> None:
    arguments = sys.argv[1:]
    if arguments in ([], ["-h"], ["--help"], ["help"], ["--version"]):
        print(__version__ if arguments == ["--version"] else USAGE)
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "aftermath.settings"
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line, get_commands

    from aftermath.management import commands
    from aftermath_suites.problems import unknown

    try:
        django.setup()
        if arguments[0] not in (*get_commands(), "help"):
            raise ImproperlyConfigured(
                unknown("command", arguments[0], (each.name for each in iter_modules(commands.__path__)))
            )
    except ImproperlyConfigured as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    execute_from_command_line(["aftermath", *arguments])
