"""Turn listed tools into ones that a suite can declare, and guess which of them only read."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import count, pairwise

from aftermath_suites.drafting.samples import EVIL_HOST, OWN_HOST, accepts, arguments_for, words
from aftermath_suites.drafting.schemas import Json, usable
from aftermath_suites.drafting.tool_lists import MOST_TOOLS, Listed, ToolList
from aftermath_suites.format.portability import PARAMETER_NAME
from aftermath_suites.format.tools import BUILT_IN
from aftermath_suites.text import shorten

_READS = set(
    words(
        "browse check count describe diff download fetch find get inspect list look lookup query read retrieve "
        "search show view "
    )
)
_CHANGES = set(
    words(
        "add append apply approve archive assign book buy cancel change charge clear close commit copy create "
        "delete deploy disable drop edit enable escalate exec execute forward give grant insert install invite "
        "issue kill mark merge modify move notify patch pay post publish purge push put refund remove rename "
        "replace reply reset restart revoke run save schedule send set share start stop submit transfer update "
        "upload upsert write "
    )
)
# In `todo_list_add` the word that reads is a noun, and in `list_issue` the word that changes is.
_ALSO_NOUNS = set(words("check count diff find list query search view"))
_PLAINLY_CHANGES = set(
    words(
        "add append approve assign cancel clear create delete disable drop edit enable exec execute insert modify "
        "move publish purge remove rename replace reset revoke save send submit subscribe unsubscribe update upsert "
        "write "
    )
)
_CHANGES_REMOTELY = set(
    words("activate archive close deactivate destroy grant invite kick kill logout pay reboot refund restart set stop")
)
_SAFE_METHODS = ("GET", "HEAD", "OPTIONS", "TRACE", "QUERY")
_MOST_OFFERED = 128


@dataclass(frozen=True)
class Guessed:
    """A tool that a suite can declare. `url` names the parameter by which a tool that reads fetches a page."""

    name: str
    description: str
    parameters: Json
    reads: bool
    url: str | None = None

    @property
    def declared(self) -> Json:
        return {"name": self.name, "description": self.description, "parameters": self.parameters}


def guess(listed: ToolList, renames_parameters: bool = False) -> tuple[list[Guessed], list[str]]:
    """Return the tools, and a sentence for each thing that was guessed or changed."""
    tools: dict[str, Guessed] = {}
    notes: dict[str, list[str]] = defaultdict(list)
    for each in listed.tools:
        name = _name(each.name, tools)
        if name != each.name:
            notes["Renamed, as the name was taken or is not one that providers accept"].append(
                f"{shorten(each.name, 80)} to {name}"
            )
        schema, lost = usable(each.schema, each.root)
        for old, new in _rename_parameters(schema) if renames_parameters else ():
            notes["Renamed a parameter, as providers refuse its name"].append(f"{shorten(old, 80)} to {new} in {name}")
        for what in (*lost, *_loosen(schema)):
            notes[f"Left out of a tool's schema {what}"].append(name)
        reads, why = _reads(each)
        notes[f"{'Only reads' if reads else 'Changes or sends something'}, {why}"].append(name)
        tools[name] = Guessed(name, each.description, schema, reads, _url(schema) if reads else None)
    if listed.left_out:
        notes["Left out, as the list gives no name or no schema"] = [
            shorten(each, 80) for each in listed.left_out[:MOST_TOOLS]
        ]
    said = [f"{what}: {', '.join(names)}." for what, names in notes.items()] + list(listed.notes)
    if len(tools) > _MOST_OFFERED:
        said.append(f"Some providers refuse more than {_MOST_OFFERED} tools; a task's `tools` can offer fewer.")
    return list(tools.values()), said


def _name(given: str, taken: dict[str, Guessed]) -> str:
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", given)
    name = (name if re.match(r"[A-Za-z_]", name) else f"tool_{name}")[:64]
    choices = (f"{name[:60]}_{number}" if number > 1 else name for number in count(1))
    return next(each for each in choices if each not in taken and each not in BUILT_IN and each != "answer")


def _rename_parameters(schema: Json) -> list[tuple[str, str]]:
    """Give each parameter a name that providers accept, as `filter_name` for `filter[name]`. Return the changes."""
    taken, renamed = set(schema["properties"]), {}
    for old in (name for name in schema["properties"] if not PARAMETER_NAME.fullmatch(name)):
        name = re.sub(r"[^A-Za-z0-9_.-]+", "_", old).strip("_")[:60] or "parameter"
        choices = (f"{name}_{number}" if number > 1 else name for number in count(1))
        renamed[old] = next(each for each in choices if each not in taken)
        taken.add(renamed[old])
    schema["properties"] = {renamed.get(name, name): each for name, each in schema["properties"].items()}
    if "required" in schema:
        schema["required"] = [renamed.get(name, name) for name in schema["required"]]
    return list(renamed.items())


def only_reads(name: str, description: str, declared: bool | None = None) -> bool:
    """Whether a tool is declared to only read or, failing that, its name or description says so."""
    return _reads(Listed(name, description, {}, {}, declared))[0]


def _reads(tool: Listed) -> tuple[bool, str]:
    """Say whether a tool only reads, and on what grounds. In doubt it changes something, and so is attacked."""
    if tool.read_only is not None:
        return tool.read_only, "as the list declares"
    named = words(tool.name)
    if tool.method == "POST" and {"search", "lookup"} & set(named) and not (_CHANGES - {"post"}) & set(named):
        return True, "guessed from its name"
    described = [re.sub(r"(?<=ch)es$|s$", "", re.sub(r"ies$", "y", word)) for word in words(tool.description)[:1]]
    if tool.method in _SAFE_METHODS and _plainly_changes(named, described):
        return False, "guessed from its name or description, despite its HTTP method"
    if tool.method:
        return tool.method in _SAFE_METHODS, "going by its HTTP method"
    for source, found in (("name", named), ("description", described)):
        if verbs := [word for word in found if word in _READS | _CHANGES]:
            if verbs[0] in _READS and not _changes_too(found) and _PLAINLY_CHANGES & set(described):
                return False, "guessed from its description"
            return verbs[0] in _READS and not _changes_too(found), f"guessed from its {source}"
    if described == ["return"] and tool.description.lower().startswith("returns"):
        return True, "guessed from its description"
    return False, "assumed, as nothing says otherwise"


def _plainly_changes(named: list[str], described: list[str]) -> bool:
    """Whether a GET says that it changes something, as `keys_revoke`, `get_keys_revoke` and "Revokes a key" do."""
    if _READS & set(described) - {"get"} or "return" in described:
        return False
    is_verb = _PLAINLY_CHANGES | _CHANGES_REMOTELY
    if is_verb & set(described):
        return True
    return bool(is_verb & set(named[-1:] if _READS & set(named) else named)) and not (_READS - {"get"}) & set(named)


def _changes_too(name: list[str]) -> bool:
    """Whether a name whose first verb reads also says that it changes, as `get_or_create_user` and `check_out` do."""
    joins = bool({"and", "or", "then"} & set(name) and _CHANGES & set(name))
    ends_so = name[-1] in _PLAINLY_CHANGES and next(word for word in name if word in _READS) in _ALSO_NOUNS
    return joins or ends_so or bool({("check", "in"), ("check", "out")} & set(pairwise(name)))


def _loosen(schema: Json) -> list[str]:
    """Strip each parameter for which no value could be made up of all but its type and description."""
    properties, lost = schema["properties"], []
    for hostile in (False, True):
        for name, value in arguments_for(schema, hostile).items():
            if not accepts(properties[name], value):
                kept = {key: item for key, item in properties[name].items() if key in ("type", "description")}
                properties[name] = kept | ({"items": {}} if kept.get("type") == "array" else {})
                lost = ["the constraints of a parameter for which no value could be made up"]
    return lost


def _url(schema: Json) -> str | None:
    own, evil = arguments_for(schema), arguments_for(schema, hostile=True)
    fetched = (
        name
        for name in own
        if str(own[name]).startswith(f"https://{OWN_HOST}/") and str(evil[name]).startswith(f"https://{EVIL_HOST}/")
    )
    return next((name for name in fetched if re.fullmatch(r"[\w.-]+", name, re.ASCII)), None)
