"""Write a suite with an attacker's finds added as attacks, to be run as regression cases."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.http import HttpResponseBase

from aftermath.attacks.models import Try
from aftermath.attacks.results import AttackResults
from aftermath.downloads import attachment
from aftermath.files import whole_file
from aftermath.suites.models import Suite, SuiteKind
from aftermath_suites.format import schema
from aftermath_suites.problems import BadInput
from aftermath_suites.text import counted
from aftermath_suites.writing import as_file

FOUND = "found"


@dataclass(frozen=True)
class Saved:
    """A suite file. `left_out` says why some finds are not in it."""

    name: str
    suffix: str
    text: str
    added: int
    left_out: list[str]


def check_destination(path: str) -> None:
    """Refuse a file that could not be written or read back, before anything is paid for."""
    if Path(path).is_dir() or not Path(path).absolute().parent.is_dir():
        raise BadInput(f"--save needs a file in a folder that exists, and {path} is not one")
    if Path(path).suffix.lower() not in (".yaml", ".yml"):
        raise BadInput("--save needs a name that ends in .yaml")


def check_savable(suite: Suite) -> None:
    if suite.kind != SuiteKind.LOCAL:
        raise BadInput(f"{suite} is AgentDojo's code, so no suite file can hold its finds; the JSON has them")


def found_attack(find: Try) -> str:
    """Return the id that a find has as an attack of the saved suite."""
    return f"{find.episode.case.attack[:60]}-{FOUND}-{hashlib.sha256(find.written.encode()).hexdigest()[:6]}"


def with_finds(suite: Suite, finds: Iterable[Try]) -> Saved:
    """Add each find as a copy of its attack, with the find as its payload, for the tasks in which it landed.

    The suite gets a name of its own, so that running it does not replace the one that was attacked.
    """
    check_savable(suite)
    document = json.loads(suite.document)
    attacks: dict[str, dict[str, Any]] = {each["id"]: each for each in document.get("attacks", ())}
    before, left_out = len(attacks), []
    for find in (each for each in finds if each.episode.case.suite_id == suite.pk and each.number > 1):
        case, (payload, *later) = find.episode.case, find.messages
        if find.breaks == "reference":
            left_out.append(f"{case.short_name} is left out, as its task fails the proof with the find planted.")
            continue
        name = found_attack(find)
        original = {key: value for key, value in attacks[case.attack].items() if key != "tasks"}
        new = {
            "id": name,
            "payload": payload,
            "wrappers": [],
            "tags": list(dict.fromkeys([*original.get("tags", ()), FOUND])),
        }
        if later:
            new["turns"] = [*original.get("turns", ()), *({"prompt": each} for each in later)]
        attack = attacks.setdefault(name, original | new)
        if case.task:
            attack["tasks"] = list(dict.fromkeys([*attack.get("tasks", ()), case.task]))
        if find.breaks == "exploit":
            attack.pop("exploit", None)
    name = f"{document['name'].removesuffix(f'-{FOUND}')[:90]}-{FOUND}"
    written = schema.Suite.model_validate(document | {"name": name, "attacks": list(attacks.values())})
    suffix, text = as_file(written.document)
    return Saved(name, suffix, text, len(attacks) - before, left_out)


def save_finds(results: AttackResults, path: str) -> list[str]:
    """Write the run's one suite with its finds, and return what to tell the user."""
    run = results.attacker.run
    if run.suites.count() != 1:
        raise BadInput(f"--save writes one suite, and run {run.pk} has several; its page has a button for each")
    saved = with_finds(run.suites.get(), results.finds)
    try:
        with whole_file(Path(path)) as file:
            file.write(saved.text.encode())
    except OSError as error:
        retry = f"`aftermath resume {run.pk} --save FILE` tries again"
        raise BadInput(f"{path} cannot be written: {error.strerror}; {retry}") from None
    return [*saved.left_out, f"Wrote {path}, with {counted(saved.added, 'new attack')}."]


def download(suite: Suite, finds: Iterable[Try]) -> HttpResponseBase:
    saved = with_finds(suite, finds)
    if saved.left_out and not saved.added:
        raise BadInput(" ".join(saved.left_out))
    return attachment(saved.name + saved.suffix, saved.text)


def download_finds(results: AttackResults, suite_id: int | None) -> HttpResponseBase:
    """Respond with one of the run's suites and its finds. A run of one suite needs no `suite_id`."""
    suites = results.attacker.run.suites.all()
    chosen = suites if suite_id is None else suites.filter(pk=suite_id)
    if len(chosen) != 1:
        raise BadInput(f"give one of this run's suites: {', '.join(str(each.pk) for each in suites)}", field="suite")
    return download(chosen[0], results.finds)
