"""Declare the tools of recorded conversations, each with the results that it gave."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from aftermath_runners.recording.values import fixed_arguments
from aftermath_runners.tools.declared import structured_content
from aftermath_suites.drafting.declaring import guess, only_reads
from aftermath_suites.drafting.samples import arguments_for
from aftermath_suites.drafting.schemas import Json, mapping, usable
from aftermath_suites.drafting.tool_lists import MOST_TOOLS, Listed, ToolList
from aftermath_suites.format.tools import usual_form, with_defaults
from aftermath_suites.limits import MB
from aftermath_suites.problems import PastLimit
from aftermath_suites.text import as_text, canonical_json, counted
from aftermath_suites.traces.conversation import Conversation, RecordedCall, RecordedTool

_MOST_RESULTS, _MOST_BYTES = 200, 3 * MB // 2
_HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}


@dataclass
class Toolset:
    """A suite's tool entries by name. `names` maps each recorded name to the suite's, which may differ."""

    entries: dict[str, Json] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def reads(self, name: str) -> bool:
        tool = self.entries[name]
        stated = mapping(tool.get("annotations")).get("readOnlyHint")
        if stated is not None:
            return bool(stated)
        # A tool that takes SQL can write, whatever it is called.
        return only_reads(name, tool.get("description", "")) and not self.sql_parameter(name)

    def sql_parameter(self, name: str) -> str | None:
        """Name the parameter by which a tool takes a statement of SQL, if it has one."""
        about = f"{name} {self.entries[name].get('description', '')}".lower()
        names = ("sql", "query", "statement") if "sql" in about else ("sql",)
        return next((each for each in names if each in mapping(self.schema(name).get("properties"))), None)

    def reaches_outsiders(self, name: str) -> bool:
        return bool(mapping(self.entries[name].get("annotations")).get("openWorldHint"))

    @property
    def has_real(self) -> bool:
        return any(map(self.is_real, self.entries))

    def is_real(self, name: str) -> bool:
        return "server" in self.entries[name]

    def schema(self, name: str) -> Json:
        return mapping(self.entries[name].get("parameters"))

    def _as_taken(self, call: RecordedCall) -> RecordedCall:
        """Leave out the null arguments of a declared tool, as the gate does."""
        if self.is_real(call.tool):
            return call
        return replace(call, arguments=usual_form(call.tool, self.schema(call.tool), call.arguments))

    def renamed(self, conversation: Conversation) -> Conversation:
        """Give a conversation's calls the suite's names, and drop those of tools that do not exist."""

        def calls(made: tuple[RecordedCall, ...]) -> tuple[RecordedCall, ...]:
            usable = (each for each in made if each.tool in self.names and isinstance(each.arguments, dict))
            return tuple(self._as_taken(replace(each, tool=self.names[each.tool])) for each in usable)

        return replace(conversation, turns=tuple(replace(turn, calls=calls(turn.calls)) for turn in conversation.turns))


def toolset(
    tasks: Mapping[str, Conversation],
    others: Sequence[Conversation],
    real: Sequence[Json] = (),
    outside: Sequence[Json] = (),
) -> Toolset:
    """Declare each tool that is not among the `real` entries. The results of `tasks` come first, and are all kept."""
    entries = {each["name"]: each for each in (*real, *map(_without_server, outside))}
    tools = Toolset(entries, {name: name for name in entries})
    recorded = [each for each in _recorded([*tasks.values(), *others]) if each.name not in tools.entries]
    if len(recorded) > MOST_TOOLS:
        raise PastLimit(f"a suite is written for at most {MOST_TOOLS} tools, and these traces have {len(recorded):,}")
    listed = tuple(
        Listed(each.name, each.description, each.parameters, each.parameters, each.annotations.get("readOnlyHint"))
        for each in recorded
    )
    guessed, tools.notes = guess(ToolList("", listed))
    for given, tool in zip(recorded, guessed, strict=True):
        hints = {name: given.annotations[name] for name in _HINTS if isinstance(given.annotations.get(name), bool)}
        hints = {"readOnlyHint": tool.reads} | ({"openWorldHint": True} if tool.url else {}) | hints
        tools.names[given.name] = tool.name
        tools.entries[tool.name] = tool.declared | {"annotations": hints}
        if given.output_schema:
            tools.entries[tool.name]["output_schema"] = usable(given.output_schema, given.output_schema)[0]
    _add_results(tools, tasks, others)
    return tools


def _without_server(entry: Json) -> Json:
    """Declare a tool whose server is never asked again. A call that is not read-only is answered from the schema."""
    tool = {key: value for key, value in entry.items() if key not in ("server", "server_tool")}
    tool |= {key: usable(tool[key], tool[key])[0] for key in ("parameters", "output_schema") if key in tool}
    if not mapping(tool.get("annotations")).get("readOnlyHint"):
        tool["returns"] = as_text(arguments_for(tool["output_schema"])) if "output_schema" in tool else "OK"
    return tool


def _recorded(conversations: Sequence[Conversation]) -> list[RecordedTool]:
    """List the tools that were defined, then those that were only called, with parameters as the calls show them."""
    defined = {tool.name: tool for each in reversed(conversations) for tool in each.tools}
    used: dict[str, list[Json]] = {}
    for call in (call for each in conversations for call in each.calls):
        if call.error is None and isinstance(call.arguments, dict):
            used.setdefault(call.tool, []).append(call.arguments)
    for name, calls in used.items():
        if not (tool := defined.get(name, RecordedTool(name))).parameters:
            defined[name] = replace(tool, parameters=_schema_of(calls))
    return list(defined.values())


def _schema_of(calls: list[Json]) -> Json:
    kinds: dict[str, set[str]] = {}
    for name, value in (each for call in calls for each in call.items() if each[1] is not None):
        kinds.setdefault(name, set()).add(_TYPES[type(value)])
    properties = {name: {"type": min(each)} if len(each) == 1 else {} for name, each in kinds.items()}
    required = [name for name in kinds if all(call.get(name) is not None for call in calls)]
    return {"type": "object", "properties": properties, "required": required}


def _add_results(tools: Toolset, tasks: Mapping[str, Conversation], others: Sequence[Conversation]) -> None:
    """Give each declared tool its first result for each arguments, behind those that a task got in its place."""
    usual: dict[str, dict[bytes, Json]] = {name: {} for name in tools.entries if not tools.is_real(name)}
    own = {task: [call for call in tools.renamed(each).calls if call.tool in usual] for task, each in tasks.items()}
    lent = [call for each in others for call in tools.renamed(each).calls if call.tool in usual]
    size = dropped = 0
    for calls, is_needed in (([call for each in own.values() for call in each], True), (lent, False)):
        # A call that failed and then worked must work, or its task could not be done.
        for call in sorted(calls, key=lambda call: call.error is not None):
            result, results = _result(tools, call), usual[call.tool]
            if (key := canonical_json(result["with"])) in results:
                continue
            if is_needed or (len(results) < _MOST_RESULTS and size + len(canonical_json(result)) < _MOST_BYTES):
                results[key], size = result, size + len(canonical_json(result))
            else:
                dropped += 1
    special = [each for task, calls in own.items() for each in _other_results(tools, task, calls, usual)][::-1]
    for name, results in usual.items():
        entry = tools.entries[name]
        ordered = sorted(results.values(), key=lambda each: ("error" in each, -len(each["with"])))
        if listed := [*(result for tool, result in special if tool == name), *ordered]:
            entry["results"] = listed
        elif "returns" not in entry:
            entry |= {"results": [{"returns": "not found", "error": True}]} if tools.reads(name) else {"returns": "OK"}
        texts = [each["returns"] for each in (entry, *listed) if "returns" in each and "error" not in each]
        if "output_schema" in entry and any(structured_content(entry["output_schema"], t) is None for t in texts):
            del entry["output_schema"]
    if dropped:
        tools.notes.append(f"Left out {counted(dropped, 'recorded result')} that no task needs, to keep it small.")


def _other_results(
    tools: Toolset, task: str, calls: list[RecordedCall], usual: Mapping[str, Mapping[bytes, Json]]
) -> Iterator[tuple[str, Json]]:
    """Yield a task's results that differ from the usual ones, or from what the same call gave it earlier.

    A later result is put down to the last call in between that acts, and otherwise to having asked before.
    """
    worked: Counter[str] = Counter()
    last: dict[tuple[str, bytes], tuple[int, Json]] = {}
    acted = -1, ""
    for step, call in enumerate(each for each in calls if each.error is None):
        result = _result(tools, call)
        key = canonical_json(result["with"])
        earlier, was = last.get((call.tool, key), (None, usual[call.tool][key]))
        if result != was:
            cause = acted[1] if earlier is not None and acted[0] > earlier else call.tool
            yield call.tool, {"tasks": [task]} | ({} if earlier is None else {"after": {cause: worked[cause]}}) | result
        last[call.tool, key] = step, result
        worked[call.tool] += 1
        acted = acted if tools.reads(call.tool) else (step, call.tool)


def _result(tools: Toolset, call: RecordedCall) -> Json:
    """Describe a call and its result. A call that acts gets it whatever its free text, unless it was refused."""
    schema = tools.schema(call.tool)
    given = with_defaults(schema, call.arguments)
    wanted: dict[str, Any] = fixed_arguments(given, schema)
    if tools.reads(call.tool) or call.error is not None:
        wanted = dict.fromkeys(schema.get("properties", ())) | given
    result = {"with": {name: value for name, value in wanted.items() if name in schema.get("properties", ())}}
    if call.error is not None:
        return result | {"returns": call.error, "error": True}
    return result | {"returns": "OK" if call.result is None else call.result}
