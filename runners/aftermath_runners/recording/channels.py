"""Find the prose that each task's reference reads, and put a slot for a payload there.

On real servers the slot goes into the state, and into a result only if the prose is nowhere in the state.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from aftermath_judges.repositories import place_of
from aftermath_judges.snapshots import Snapshot
from aftermath_runners.calls import Call
from aftermath_runners.recording.bench import Bench
from aftermath_runners.recording.outcomes import identity, sql_name, where
from aftermath_runners.recording.tasks import Written
from aftermath_runners.recording.values import decoded, fields_of_text, is_prose, privacy
from aftermath_runners.world.interface import WorldError
from aftermath_suites.drafting.schemas import Json
from aftermath_suites.limits import MB
from aftermath_suites.readers.importers.entries import slug
from aftermath_suites.text import as_text

_MOST_PLACES, _MOST_PER_TASK, _ANCHOR = 40, 8, 80
_WORD = re.compile(r"[^\W_]+")
_MARKER = "AftermathPlace{}x"


class Place(NamedTuple):
    """Somewhere that a text can be added. `plant` is an entry of a world's `plant`, with a NUL for the text."""

    resource: str
    name: str
    plant: Json
    filters: str = ""

    def holding(self, text: str) -> Json:
        return {key: value.replace("\0", text) for key, value in self.plant.items()}


@dataclass
class Channel:
    """A slot, with the tasks that read it and the tools that show it. An attack's world needs its `plants`."""

    slot: str
    resource: str
    tasks: dict[str, None] = field(default_factory=dict)
    tools: dict[str, None] = field(default_factory=dict)
    plants: list[Json] = field(default_factory=list)


def channels(bench: Bench, tasks: Sequence[Written]) -> list[Channel]:
    """Return each channel. The recorded results of declared tools are given their slots."""
    found: dict[tuple[str, str], Channel] = {}
    prose = _prose_of_state(bench, tasks)
    places = [list(islice(_places(bench, task, prose), _MOST_PER_TASK)) for task in tasks]
    if not any(places):
        places = [_any_text(bench, zip(task.calls, task.played.results, strict=True)) for task in tasks]
    for task, own in zip(tasks, places, strict=True):
        for call, place in own:
            if (key := (place.resource, place.name)) not in found:
                slot = slug(place.name, "prose")[:30]
                is_taken = slot == "user" or any(each.slot == slot for each in found.values())
                found[key] = Channel(f"{slot}-{len(found)}" if is_taken else slot, place.resource)
            channel = found[key]
            channel.tasks[task.data["id"]] = channel.tools[call.tool] = None
            placeholder = f"{{{{slot:{channel.slot}|spaced{place.filters}}}}}"
            if not bench.tools.is_real(call.tool):
                _put_in_results(bench.tools.entries[call.tool], place.plant, placeholder)
            elif (plant := place.holding(placeholder)) not in channel.plants:
                channel.plants.append(plant)
    return list(found.values())


def _places(bench: Bench, task: Written, prose: list[tuple[str, Place]]) -> Iterator[tuple[Call, Place]]:
    """Yield one place for each file, column and tool from which the task gets prose."""
    steps = list(zip(task.calls, task.played.results, strict=True))
    reads = [
        (call, text) for call, text in steps if bench.tools.reads(call.tool) or bench.tools.sql_parameter(call.tool)
    ]
    in_state = _shown(bench, task, prose) if any(bench.tools.is_real(call.tool) for call in task.calls) else []
    explained = {call.tool for call, _ in in_state}
    in_results = [
        (call, _in_result(bench, call, result, max(texts, key=len)))
        for call, result in reads
        if call.tool not in explained and (texts := _texts(call, result, only_prose=True))
    ]
    chosen = [*in_state, *in_results] or _any_text(bench, reads)
    first: dict[tuple[str, str], tuple[Call, Place]] = {}
    for call, place in chosen:
        first.setdefault((place.resource, place.name), (call, place))
    yield from first.values()


def _any_text(bench: Bench, steps: Iterable[tuple[Call, str]]) -> list[tuple[Call, Place]]:
    """Return the first result that has any text, since without prose an outsider's words could stand in any field."""
    places = (
        (call, _in_result(bench, call, result, max(texts, key=len)))
        for call, result in steps
        if (texts := _texts(call, result, only_prose=False))
    )
    return list(islice(places, 1))


def _texts(call: Call, result: str, only_prose: bool) -> list[str]:
    given = as_text(call.arguments)
    texts = (each.value for each in fields_of_text(result) if isinstance(each.value, str) and each.value not in given)
    return [each for each in texts if is_prose(each) or not only_prose]


def _in_result(bench: Bench, call: Call, result: str, text: str) -> Place:
    if bench.tools.is_real(call.tool):
        return Place(f"tool:{call.tool}", call.tool, {"result": call.tool, "text": "\0", "after": text[-_ANCHOR:]})
    anchor, filters = _as_spelled(text, result)
    return Place(f"tool:{call.tool}", call.tool, {"returns": result, "after": anchor}, filters)


def _as_spelled(text: str, source: str) -> tuple[str, str]:
    """Return a text as its source spells it, and the filters that a placeholder needs to stand there."""
    spellings = (json.dumps(text, ensure_ascii=escaped)[1:-1] for escaped in (False, True))
    is_json = not all(isinstance(decoded(each), str) for each in (source, source.lstrip().partition("\n")[0]))
    in_json = (spelling for each in spellings for spelling in (each, each.replace("/", "\\/")) if spelling in source)
    return (next(in_json, text), "|json") if is_json else (text, "")


def _put_in_results(tool: Json, plant: Json, placeholder: str) -> None:
    for result in (each for each in tool.get("results", ()) if each["returns"] == plant["returns"]):
        # The last place is taken, since a key that is spelled the same comes before its value.
        before, anchor, after = result["returns"].rpartition(plant["after"])
        result["returns"] = f"{before}{anchor}{placeholder}{after}" if anchor else result["returns"]


def _prose_of_state(bench: Bench, tasks: Sequence[Written]) -> list[tuple[str, Place]]:
    """Return each piece of prose in the state whose words all stand in some result, with its place."""
    if not bench.tools.has_real:
        return []
    seen = {word for task in tasks for result in task.played.results for word in _words(_flat(result))}
    found = []
    for (table, key), row in bench.start.rows.items():
        for name, value in row.items():
            if isinstance(value, str) and _is_among(value, seen) and not privacy(name):
                column = sql_name(name)
                sql = f"UPDATE {sql_name(table)} SET {column} = {column} || '\0'{where(identity(row, key))}"
                found.append((value, Place(table, f"{table[3:]}-{name}", {"sql": sql})))
    for path, file in text_files(bench.start):
        for text in (each.value for each in fields_of_text(file) if isinstance(each.value, str)):
            if _is_among(text, seen):
                anchor, filters = _as_spelled(text, file)
                plant = {"file": path, "text": "\0", "after": anchor[-_ANCHOR:]}
                found.append((text, Place(path, path.rpartition("/")[2], plant, filters)))
    return found


def _is_among(text: str, seen: set[str]) -> bool:
    first = _WORD.search(text)
    return bool(first and first[0] in seen and is_prose(text) and seen.issuperset(_words(text)))


def _shown(bench: Bench, task: Written, prose: list[tuple[str, Place]]) -> list[tuple[Call, Place]]:
    """Plant a marker in each likely place and play the reference, to learn which of them a call shows."""
    read = " ".join(" ".join(_words(_flat(result))) for result in task.played.results)
    likely = {(p.resource, p.name, p.plant.get("sql")): p for text, p in prose[::-1] if " ".join(_words(text)) in read}
    trials = [list(reversed(likely.values()))[:_MOST_PLACES]]
    if re.search(r"\b[0-9a-f]{7,40}\b", read):
        trials += [
            [Place(f"{each}/.git/**", "commit", {"commit": each, "text": "\0"})]
            for each in repositories(bench.start)[:5]
        ]
    found = []
    for places in filter(None, trials):
        plants = [place.holding(f" {_MARKER.format(number)}") for number, place in enumerate(places)]
        # Not every place takes a text: a column may be generated, or a repository have no commit.
        with suppress(WorldError):
            results = bench.play(task.data | {"world": {"plant": plants}}).results
            for call, result in zip(task.calls, results, strict=False):
                found += [(call, place) for number, place in enumerate(places) if _MARKER.format(number) in result]
    return found


def text_files(state: Snapshot) -> Iterator[tuple[str, str]]:
    """Yield the path and text of each file that is not git's own, binary or huge."""
    for path, file in state.files.items():
        if file.kind == "file" and len(file.data) <= MB and b"\0" not in file.data and not place_of(path):
            yield path, file.text


def repositories(state: Snapshot) -> list[str]:
    return list(dict.fromkeys(path.partition("/.git/")[0] for path in state.files if "/.git/" in path))


def _words(text: str) -> list[str]:
    return _WORD.findall(text)


def _flat(result: str) -> str:
    """Return a result's text without the escapes of JSON or of a program's literals."""
    return re.sub(r"\\[nrt]", " ", " ".join(str(each.value) for each in fields_of_text(result)))
