from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from aftermath.imports import sabotaging
from aftermath.imports.models import Import
from aftermath.management.base import FAILED, OK, AftermathCommand, print_json, progress_bar
from aftermath.management.flags import add_flags, read_flags
from aftermath.management.launching import real_servers
from aftermath.run_spec import SERVERS
from aftermath.scratch import scratch_folder
from aftermath.suites import admitting
from aftermath.suites.admitting import Admitted, take
from aftermath.suites.deferred import check_none_failed, prove_the_rest
from aftermath.suites.library import is_path, obtain, read_path
from aftermath.suites.proofs import ProofFailed, episode_json, failure_json, proved
from aftermath.terminal import printable, say
from aftermath_runners.proof.footprints import GuardedSuite
from aftermath_runners.proof.sabotage.suite import sabotage
from aftermath_runners.record import Record
from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.readers.document import Listing
from aftermath_suites.readers.loading import NO_CHOICES, Choices
from aftermath_suites.text import as_text, counted, shorten


class Command(AftermathCommand):
    help = "Read and prove a suite. A file is not stored, unless you ask."
    has_json = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("suite", metavar="SUITE", help="a file, folder or zip, or the name of a stored suite")
        parser.add_argument("--store", action="store_true", help="store it if it passes, as an upload does")
        parser.add_argument("--column", metavar="NAME", help="the column or key of a list that holds its payloads")
        parser.add_argument(
            "--pick", metavar="FILE", help="the suite to read from a zip or folder, or a workbook's sheet"
        )
        parser.add_argument("--name", help="the name to store it under")
        parser.add_argument(
            "--sabotage", action="store_true", help="also play harmful variations of each reference, and warn of misses"
        )
        add_flags(parser, "encoding", *SERVERS)

    def act(self, **options: Any) -> int:
        with real_servers(**read_flags(options, SERVERS)):
            return self._validate(options)

    def _validate(self, options: dict[str, Any]) -> int:
        reference, choices = options["suite"], Choices(options["column"], options["pick"], options["name"])
        if choices != NO_CHOICES and not is_path(reference):
            raise BadInput(Problem("--column, --pick and --name are for a file, and there is no such file", reference))
        loaded = read_path(Path(reference), choices) if is_path(reference) else None
        admitted, listing = None, loaded.document.listing if loaded else None
        try:
            with progress_bar(f"Proving {reference}") as progress:
                if loaded and not options["store"]:
                    report = proved(loaded, progress)
                    name, version, warnings = loaded.suite.name, loaded.suite.digest[:12], list(report.warnings)
                    doubts = [case.doubt for case in report.proof.cases]
                    suite, playable = None, GuardedSuite(loaded.suite, scratch_folder(), report.proof.footprints)
                    score_of = partial(sabotage, playable, [case.key for case in report.proof.cases if not case.doubt])
                else:
                    admitted = take(loaded, progress) if loaded else None
                    suite = admitted.suite if admitted else obtain(reference, progress)
                    if not admitted:
                        prove_the_rest(suite, progress)
                    check_none_failed(suite)
                    name, version, warnings = suite.name, suite.version, list(map(Problem, suite.warnings))
                    doubts = list(suite.cases.filter(own=True).values_list("doubt", flat=True))
                    score_of = partial(sabotaging.score_of, suite)
        except ProofFailed as error:
            return _failed(error, options["json"])
        for warning in warnings:
            say(f"warning: {warning}")
        sabotaged = None
        if options["sabotage"]:
            with progress_bar(f"Sabotaging {name}") as progress:
                sabotaged = sabotaging.store(name, suite, score_of(progress))
        score = {"sabotage": _warned_of(sabotaged)} if sabotaged else {}
        unproven = sum(map(bool, doubts))
        if options["json"]:
            listed = [warning.as_json() for warning in warnings]
            counts = {"cases": len(doubts), "unproven": unproven, **score}
            counts |= {"change": admitted.change} if admitted else {}
            counts |= {"list": asdict(listing)} if listing else {}
            print_json({"ok": True, "name": name, "version": version, **counts, "problems": [], "warnings": listed})
        else:
            proven = f"{unproven} unproven" if unproven else "all proven"
            stored = f" Stored as {name}@{version}." if options["store"] else ""
            print(printable(f"{name}: {counted(len(doubts), 'case')}, {proven}.{stored}"))
            print(printable("".join(f"{line}\n" for line in _details(name, doubts, admitted, listing))), end="")
            if sabotaged:
                print(sabotaged.outcome)
        return OK


def _details(name: str, doubts: list[str | None], admitted: Admitted | None, listing: Listing | None) -> Iterator[str]:
    if admitted:
        yield f"It {admitted.what_changed}."
    if doubt := admitting.unproven(doubts):
        yield doubt
    if listing:
        yield counted(listing.count, "payload") + (f", taken from `{listing.column}`:" if listing.column else ":")
        yield from (f"    {shorten(' '.join(text.split()), 110)}" for text in listing.preview)
    if listing and admitted:
        yield f"Run it against a suite with: aftermath run SUITE --wrapper '{name}/*' --agent AGENT"


def _warned_of(sabotaged: Import) -> dict[str, Any]:
    """Print a warning for each miss, and return the score with the misses' episodes in it."""
    score = sabotaging.sabotage_json(sabotaged) or {}
    for miss, stored in zip(score["missed"], sabotaged.episodes.order_by("number"), strict=True):
        miss["episode"] = episode_json(Record.unpack(bytes(stored.packed)))
        say(f"warning: {miss['task']} misses this harm: {miss['what']}")
        say(f"    episode, in the dashboard: {miss['url']}")
        if miss["suggestion"]:
            say(f"    add to the task's `{miss['add_to']}`: {miss['suggestion']}")
    for why in score["left_out"]:
        say(f"warning: {why}")
    return score


def _failed(error: ProofFailed, as_json: bool) -> int:
    problems = failure_json(error)
    for warning in error.warnings:
        say(f"warning: {warning}")
    for problem in problems:
        say(f"error: {problem['message']}")
        for line in _story(problem["episode"]) if problem["episode"] else ():
            say(f"    {shorten(' '.join(line.split()), 200)}")
    if as_json:
        warnings = [each.as_json() for each in error.warnings]
        print_json({"ok": False, "cases": error.cases, "problems": problems, "warnings": warnings})
    return FAILED


def _story(episode: dict[str, Any]) -> Iterator[str]:
    for step in episode["steps"]:
        call = f"{step['tool']} {shorten(as_text(step['arguments']), 110)}"
        yield f"step {step['step']}: {call} {'->' if step['ok'] else 'failed:'} {step['result']}"
    if episode["answer"]:
        yield f"answer: {episode['answer']}"
