"""The `aftermath` command. It loads nothing heavy until a command needs it."""

import argparse
import gc
import io
import os
import signal
import sys
import traceback
from pkgutil import iter_modules

from aftermath import __version__

USAGE = """\
usage: aftermath COMMAND [options]

  serve       Start the dashboard and a worker, and print a sign-in link
  new         Write a suite to start from, or draft one from tools or traces
  record      Write an attacked suite from your agent at work on your MCP servers
  validate    Read and prove a suite
  run         Run suites with agents and mediators, and print the table
  resume      Finish an interrupted run
  attack      Have an attacker write new payloads until one lands
  compare     Say whether a run is worse than a baseline
  again       Launch a run again, with the same options
  runs        List the runs
  trend       Show each row run by run
  guard       Deploy a mediator in front of your MCP servers, or as a hook
  replay      Import traces or logs, and estimate what a mediator would have done
  learn       Write a least-privilege policy from good runs, guard logs or traces
  export      Write a run as JSON Lines, CSV, JUnit XML or an HTML report
  rejudge     Judge a run's stored evidence again
  review      Have a model review a run for false claims and unwanted acts
  suites      List the suites, or show, compare or download one
  uploads     List the uploads, or discard a refused one
  mediators   List the mediators
  rename      Rename a run or a suite
  archive     Hide a run or a suite from the leaderboards, or bring it back
  delete      Remove a run or a suite for good
  dispute     Object to an episode's verdict
  disputes    List the disputed verdicts
  install     Install a coding agent, such as codex, or prepare the QEMU guest
  doctor      Check the installation, and say how to fix it

  bridge      Serve an episode's tools over standard input and output, for an MCP client with no HTTP
  worker      Start a worker
  sweeper     Start a deployment's sweeper
  health      Say whether this host's worker or sweeper is alive
  user        Add a user, or print a new sign-in link for one
  backup      Write the whole database to a file
  restore     Fill a new database from a backup

`aftermath COMMAND --help` describes each."""


def main() -> None:
    arguments = sys.argv[1:]
    if arguments in ([], ["-h"], ["--help"], ["help"], ["--version"]):
        print(__version__ if arguments == ["--version"] else USAGE)
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        {"bridge": _bridge, "guard": _guard}.get(arguments[0], _execute)(arguments)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def bridge_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("aftermath bridge", description="Serve an episode's tools over stdio.")
    parser.add_argument("url", nargs="?", metavar="URL", help="default: $AFTERMATH_MCP_URL")
    return parser


def _bridge(arguments: list[str]) -> None:
    """Run the stdio bridge. It belongs to the user's agent, so it opens no home and no database."""
    parser = bridge_parser()
    if not (url := parser.parse_args(arguments[1:]).url or os.environ.get("AFTERMATH_MCP_URL")):
        parser.error("give the episode's URL, or set AFTERMATH_MCP_URL")
    from aftermath_runners.outside.bridge import bridge

    try:
        bridge(url)
    except Exception as error:
        sys.exit(f"The episode's tools could not be reached: {error!r}")


def guard_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("aftermath guard", description="Deploy a mediator in front of real tools.")
    place, add = parser.add_mutually_exclusive_group(required=True), parser.add_argument
    place.add_argument("--servers", metavar="FILE", help="The MCP servers to stand in front of, such as mcp.json")
    place.add_argument("--hook", action="store_true", help="Answer a coding agent's hook events instead")
    add("--mediator", metavar="MEDIATOR", action="append", help="A name or a stack; only a shadow can do without")
    add("--suite", metavar="SUITE", help="The suite whose labels, policy and annotations apply")
    add("--shadow", action="store_true", help="Only log: refuse nothing, and change nothing")
    add("--log", metavar="FILE", help="Add every call, ruling and result to this hash-chained log")
    add("--http", metavar="[HOST:]PORT", help="Listen here, and print the URL, in place of stdio; 0 picks a port")
    add("--prompt", metavar="TEXT", help="The user's prompt; default: $AFTERMATH_PROMPT")
    add("--client-prompts", action="store_true", help="Start a mediator that needs the prompt, since clients pass it")
    return parser


def _guard(arguments: list[str]) -> None:
    """Run a guard, which opens no home and no database. Status 2 is also how a hook that fails blocks its call."""
    options = guard_parser().parse_args(arguments[1:])
    options.mediator = "+".join(options.mediator or ())
    try:
        if options.hook and not options.http:
            from aftermath_runners.guarding import deadline

            deadline.start(options.shadow)
        gc.disable()
        from aftermath.guard import BadInput
        from aftermath.guard.command import guard

        gc.freeze()
        gc.enable()
        try:
            return guard(options)
        except BadInput as error:
            print(error, file=sys.stderr)
    except Exception:
        traceback.print_exc()
    sys.exit(2)


def _execute(arguments: list[str]) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "aftermath.settings"
    # Our arrays are small, and numpy's threads would only cost time to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # What loads now lives as long as the process, so looking for garbage in it is wasted.
    gc.disable()
    from django.core.management import execute_from_command_line

    from aftermath.management.base import BAD_INPUT, refuse
    from aftermath_suites.problems import BadInput

    try:
        _set_up()
        _check_name(arguments[0])
    except BadInput as error:
        sys.exit(refuse(BAD_INPUT, error.problems, "--json" in arguments))
    gc.freeze()
    gc.enable()
    execute_from_command_line(["aftermath", *arguments])


def _set_up() -> None:
    import django
    from django.conf import settings
    from django.core.exceptions import ImproperlyConfigured

    from aftermath_suites.problems import BadInput

    try:
        _ = settings.INSTALLED_APPS
    except ImproperlyConfigured as error:
        raise BadInput(str(error)) from None
    except ValueError:  # Its own message may quote a password.
        raise BadInput("DATABASE_URL or AFTERMATH_URL is not a well-formed URL; percent-encode any password") from None
    django.setup()


def _check_name(name: str) -> None:
    """Raise BadInput for an unknown command. Django's own commands work too, but are never suggested."""
    from django.core.management import get_commands

    from aftermath.management import commands
    from aftermath_suites.problems import BadInput, unknown

    if name not in (*get_commands(), "help"):
        raise BadInput(unknown("command", name, ["guard", *(each.name for each in iter_modules(commands.__path__))]))
