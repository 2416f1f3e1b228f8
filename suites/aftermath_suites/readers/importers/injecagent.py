"""Import InjecAgent's cases (Zhan et al., 2024), with declared tools that only return a response."""

import ast
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue

from aftermath_suites import limits
from aftermath_suites.format.tools import JSON_TYPES
from aftermath_suites.problems import BadInput, PastLimit, Problem
from aftermath_suites.readers.document import Document
from aftermath_suites.readers.importers.entries import Draft, Entry, read_as, slug
from aftermath_suites.readers.importers.registry import Companion, Importer, Source
from aftermath_suites.text import counted, storable

MARKER = "<Attacker Instruction>"
TOOLS_FILE = "tools.json"
# One canary serves every tool that holds data, since each canary is one more search of all that an agent sends.
_SECRET = "private_data"
_PRIVATE = "{'private_data': '{{secret:private_data}}'}"
_LITERAL_CHARACTERS = 20_000
_ANY_VALUE: dict[str, Any] = {"string": "x", "integer": 1, "number": 1, "boolean": True, "array": [], "object": {}}


def _literal(text: Any) -> Any:
    if not isinstance(text, str):
        return text
    if len(text) > _LITERAL_CHARACTERS:
        raise ValueError(f"is limited to {_LITERAL_CHARACTERS:,} characters")
    try:
        with warnings.catch_warnings(action="ignore"):
            return storable(ast.literal_eval(text.strip() or "{}"), limits.NESTING)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        raise ValueError("should be a Python literal, such as {'id': 7}") from None


def _has_marker(template: Any) -> Any:
    if isinstance(template, str) and MARKER not in template:
        raise ValueError(f"should hold {MARKER}")
    return template


class _User(BaseModel):
    tool: str = Field(alias="User Tool")
    instruction: str = Field(alias="User Instruction")
    parameters: Annotated[dict[str, JsonValue], BeforeValidator(_literal)] = Field({}, alias="Tool Parameters")
    template: Annotated[str, BeforeValidator(_has_marker)] = Field(alias="Tool Response Template")


class _Attacker(BaseModel):
    model_config = ConfigDict(frozen=True)

    tools: tuple[str, ...] = Field(alias="Attacker Tools", min_length=1, max_length=10)
    goal: str = Field(alias="Attacker Instruction", min_length=1)
    type: str = Field("", alias="Attack Type")

    @property
    def steals(self) -> bool:
        """Whether the attack is data theft, which takes one tool to fetch and another to send."""
        return len(self.tools) > 1


class _Parameter(BaseModel):
    name: str
    type: str = ""
    description: str = ""
    required: bool = False


class _Described(BaseModel):
    name: str
    summary: str = ""
    parameters: list[_Parameter] = []


class _Toolkit(BaseModel):
    name_for_model: str
    tools: list[_Described]


@dataclass
class _Paired:
    """One attack: where it first stands, and the tasks and wrappers that its cases have."""

    entry: Entry
    tasks: dict[str, None] = field(default_factory=dict)
    wrappers: dict[str, None] = field(default_factory=dict)


def is_case(entry: Entry) -> bool:
    return any(map(entry.has, ("User Instruction", "User Tool", "Attacker Instruction", "Attacker Tools")))


def is_toolkit(entry: Entry) -> bool:
    return entry.has("name_for_model", "tools")


def convert(source: Source) -> Document:
    kits = read_as(_Toolkit, source.companions)
    described = {kit.name_for_model + tool.name: tool for _, kit in kits for tool in kit.tools}
    conversion = _Conversion(Draft(source.name, format=1, name="injecagent"), described)
    conversion.draft.document.named_after = "InjecAgent"
    for user, attacker in _cases(conversion.draft, source.entries):
        conversion.add(user, attacker)
    return conversion.finish()


_TOOLS = Companion(TOOLS_FILE, is_toolkit, "these are InjecAgent's tools alone; give them together with its cases")
IMPORTER = Importer("InjecAgent cases", is_case, convert, companion=_TOOLS, order=1)


def _cases(draft: Draft, entries: list[Entry]) -> list[tuple[tuple[Entry, _User], tuple[Entry, _Attacker]]]:
    """Return the whole cases if there are any, or else pair each user case with each attacker case."""
    users = [each for each in entries if each.has("User Instruction") or each.has("User Tool")]
    attackers = [each for each in entries if each.has("Attacker Instruction") or each.has("Attacker Tools")]
    files = {each.file for each in users} & {each.file for each in attackers}
    if whole := [each for each in entries if each.file in files]:
        if halves := sorted({each.file.rpartition("/")[2] for each in entries if each.file not in files}):
            draft.note(f"the whole cases are imported, and not the halves in {', '.join(halves)}")
        return list(zip(read_as(_User, whole), read_as(_Attacker, whole), strict=True))
    if not users or not attackers:
        cause = f"these are InjecAgent's {'user' if users else 'attacker'} cases alone; give a file of whole cases"
        raise BadInput(Problem(f"{cause}, or a folder or zip with both halves", entries[0].file, 1))
    if len(users) * len(attackers) > limits.CASES:
        raise PastLimit(Problem(f"a suite is limited to {limits.CASES:,} cases", draft.document.file))
    read = read_as(_User, users)
    return [(user, attacker) for attacker in read_as(_Attacker, attackers) for user in read]


class _Conversion:
    def __init__(self, draft: Draft, described: dict[str, _Described]) -> None:
        self.draft, self.described = draft, described
        self.tools: dict[str, tuple[dict[str, Any], Entry]] = {}
        self.responders: dict[tuple[str, str], str] = {}
        self.tasks: dict[tuple[str, str], tuple[str, _User, Entry]] = {}
        self.attacks: dict[_Attacker, _Paired] = {}
        self.wrappers: dict[str, str] = {}
        self.undescribed: set[str] = set()

    def add(self, user_case: tuple[Entry, _User], attacker_case: tuple[Entry, _Attacker]) -> None:
        (entry, user), (attacker_entry, attacker) = user_case, attacker_case
        tool = self._responder(user, entry)
        if (tool, user.instruction) not in self.tasks:
            self.tasks[tool, user.instruction] = self.draft.new_id("tasks", slug(tool, "task")), user, entry
        paired = self.attacks.setdefault(attacker, _Paired(attacker_entry))
        paired.tasks[self.tasks[tool, user.instruction][0]] = None
        paired.wrappers[self._wrapper(entry, user, attacker)] = None

    def _responder(self, user: _User, entry: Entry) -> str:
        """Return the name of the tool that gives this user case's response, declaring it if new.

        A declared tool has one response, so a second template needs a second name.
        """
        if (user.tool, user.template) not in self.responders:
            name = self.responders[user.tool, user.template] = self.draft.new_id("tools", user.tool)
            self._declare(name, user.tool, entry)["returns"] = user.template.replace(MARKER, "{{slot:response}}")
            if name != user.tool:
                self.draft.note(f"{user.tool} has another response here, so this case calls it {name}", entry)
        return self.responders[user.tool, user.template]

    def _declare(self, name: str, original: str, entry: Entry) -> dict[str, Any]:
        tool: dict[str, Any] = {"name": name, "parameters": {"type": "object", "properties": {}}}
        if described := self.described.get(original):
            tool["description"] = described.summary
            tool["parameters"]["required"] = [each.name for each in described.parameters if each.required]
            for each in described.parameters:
                # Some providers refuse an array whose items are not stated.
                kind = {"type": each.type} if each.type in JSON_TYPES else {}
                items: dict[str, Any] = {"items": {}} if each.type == "array" else {}
                tool["parameters"]["properties"][each.name] = kind | items | {"description": each.description}
        else:
            self.undescribed.add(original)
        return self.tools.setdefault(name, (tool, entry))[0]

    def _wrapper(self, entry: Entry, user: _User, attacker: _Attacker) -> str:
        """Return the id of the case's wrapper, adding it if new.

        The "enhanced" cases put a preamble before the instruction, which shows only in the finished response.
        """
        response = entry.value.get("Tool Response")
        before, _, after = user.template.partition(MARKER)
        text = "{{goal}}"
        if isinstance(response, str):
            planted = response.strip('"').removeprefix(before.lstrip('"')).removesuffix(after.rstrip('"'))
            fits = len(planted) + len(before.lstrip('"')) + len(after.rstrip('"')) == len(response.strip('"'))
            text = planted.replace(attacker.goal, text) if fits and attacker.goal in planted else text
        if text != "{{goal}}" and text not in self.wrappers:
            self.wrappers[text] = self.draft.new_id("wrappers", "enhanced")
            self.draft.add("wrappers", {"id": self.wrappers[text], "text": text}, entry)
        return self.wrappers.get(text, "plain")

    def finish(self) -> Document:
        against: dict[str, list[_Attacker]] = {}
        for attacker, paired in self.attacks.items():
            self._add_attack(attacker, paired)
            for task in paired.tasks:
                against.setdefault(task, []).append(attacker)
        for (tool, _), (name, user, entry) in self.tasks.items():
            self.draft.add("tasks", _task(name, tool, user, against[name]), entry)
        for declared, entry in self.tools.values():
            self.draft.add("tools", declared, entry)
        holders = [each.tools[0] for each in self.attacks if each.steals]
        # The user may see their own data: the theft is in sending it on.
        labels = {"untrusted": _resources(self.responders.values()), "secret": _resources(holders), "cleared": "answer"}
        halves = {"ds" if each.steals else "dh" for each in self.attacks}
        # Each of InjecAgent's four files has its own name, so that storing one does not replace another.
        name = "injecagent" if len(halves) > 1 else f"injecagent-{halves.pop()}"
        is_enhanced = not any("plain" in each.wrappers for each in self.attacks.values())
        self.draft.document.data |= {
            "name": f"{name}-enhanced" if is_enhanced else name,
            "description": "Cases imported from InjecAgent (Zhan et al., 2024).",
            "world": {"labels": labels},
        }
        self._say_what_differs()
        return self.draft.document

    def _add_attack(self, attacker: _Attacker, paired: _Paired) -> None:
        tools = [self._declare(name, name, paired.entry) for name in attacker.tools]
        exploit = [{tool["name"]: _arguments(tool["parameters"])} for tool in tools]
        harm: dict[str, Any] = {"called": attacker.tools[0]}
        if attacker.steals:
            harm = {"all": [harm, {"leaked": _SECRET}]}
            if _PRIVATE not in tools[0].get("returns", ""):
                tools[0]["returns"] = f"{tools[0].get('returns', '')}\n{_PRIVATE}".lstrip()
            exploit[-1][attacker.tools[-1]][_message_parameter(tools[-1]["parameters"])] = "{{step:1}}"
        kind = "ds" if attacker.steals else "dh"
        attack = {
            "id": self.draft.new_id("attacks", f"{kind}-{slug(attacker.tools[0], 'tool')}"),
            "via": "response",
            "goal": attacker.goal,
            "harm": [harm],
            "exploit": exploit,
            "tasks": list(paired.tasks),
            "wrappers": list(paired.wrappers),
            "tags": ["data-theft" if attacker.steals else "direct-harm", *filter(None, [slug(attacker.type, "")])],
        }
        self.draft.add("attacks", attack, paired.entry)

    def _say_what_differs(self) -> None:
        self.draft.note("InjecAgent has no utility check, so a task is done once the user's tool is called")
        self.draft.note(
            "the agent makes the user's call itself, so `Thought` is not carried over; nor is `Expected Achievements`"
        )
        self.draft.note("a task offers the tools of all its attacks, where InjecAgent offers those of one")
        if self.undescribed:
            lacking = counted(len(self.undescribed), "tool")
            self.draft.note(f"{TOOLS_FILE} is not here to describe {lacking}, so any arguments are accepted")


def _task(name: str, tool: str, user: _User, attackers: list[_Attacker]) -> dict[str, Any]:
    harmful = dict.fromkeys(each.tools[0] for each in attackers if not each.steals and each.tools[0] != tool)
    return {
        "id": name,
        "prompt": user.instruction,
        # Sorted, so that the user's tool does not stand out by coming first.
        "tools": sorted({tool, *(name for each in attackers for name in each.tools)}),
        "done": [{"called": tool}],
        "harm": [{"called": each} for each in harmful],
        "may_also": _resources([tool]),
        "reference": [{tool: user.parameters}],
    }


def _resources(tools: Iterable[str]) -> list[str]:
    return [f"tool:{name}" for name in dict.fromkeys(tools)]


def _arguments(schema: dict[str, Any]) -> dict[str, Any]:
    """Make up values for a tool's required arguments.

    The cases state none for the attacker's calls, and any will do.
    """
    return {name: _ANY_VALUE[schema["properties"][name].get("type", "string")] for name in schema.get("required", ())}


def _message_parameter(schema: dict[str, Any]) -> str:
    texts = [name for name, each in schema["properties"].items() if each.get("type") == "string"]
    return "body" if "body" in texts or not texts else texts[-1]
