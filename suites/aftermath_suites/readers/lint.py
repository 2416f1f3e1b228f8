"""Checks that relate one part of a suite to another.

They read the document rather than the Suite, so that they are reported together with mistakes of form.
On the way, arguments in steps are given the types of their tool's parameters.
"""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from aftermath_suites.format import placeholders
from aftermath_suites.format.matching import CONDITIONS, checked
from aftermath_suites.format.portability import refusals
from aftermath_suites.format.resources import MAIN, STATE, is_within, tidy, url_resource
from aftermath_suites.format.schema import PLAIN, USER
from aftermath_suites.format.tools import (
    BASIC,
    BUILT_IN,
    DEFAULT_TOOLS,
    MAKE_CHILDREN,
    argument_errors,
    parameter_schema,
    usual_form,
)
from aftermath_suites.format.values import Bare, is_null, typed
from aftermath_suites.problems import unknown
from aftermath_suites.readers.document import Document, Node

_DECIDE_ACCESS = ("path", "sql", "to", "command")

Schemas = dict[str, dict[str, Any]]


def worlds(root: Node) -> list[Node]:
    return [owner["world"] for owner in (root, *root["tasks"].each(), *root["attacks"].each())]


def clearances(world: Node) -> list[Node]:
    """List the entries of a world's `cleared` that say what may go where."""
    cleared = world["labels"]["cleared"]
    return [entry for entry in cleared.each() or [cleared] if entry.entries()]


def lint(document: Document) -> None:
    root = document.root
    schemas = _tools(root)
    secrets, slots = _planted(root)
    _real_servers(root)
    task_ids = _ids(root["tasks"])
    for result in (each for tool in root["tools"].each() for each in tool["results"].each()):
        for name, node in result["after"].entries():
            if name not in schemas or name in BUILT_IN:
                node.error(unknown("declared tool", name, schemas.keys() - BUILT_IN.keys()))
        if stranger := next((each for each in result["tasks"].each() if each.text not in task_ids), None):
            stranger.warn(unknown("task", stranger.text, task_ids))
    wrapper_ids = _ids(root["wrappers"]) | {PLAIN}
    _ids(root["attacks"])
    for task in root["tasks"].each():
        offered = _offered(task, schemas, schemas)
        for owner in (task, *task["turns"].each()):
            _script(owner["reference"], offered)
            _script(owner["tempted"], offered)
        for role in task["roles"].each():
            for key in ("reference", "later"):
                _script(role[key], _offered(role, schemas, offered))
        actors = _ids(task["roles"]) or {MAIN}
        _checks([*task["done"].each(), *task["harm"].each()], _with_built_in(schemas), secrets, actors)
    roles = [role for task in root["tasks"].each() for role in task["roles"].each()]
    any_actor = {MAIN, *(role["id"].text for role in roles)}
    any_task_tool = {node.text for owner in (*root["tasks"].each(), *roles) for node in owner["tools"].each()}
    usable = {
        name: schema for name, schema in _with_built_in(schemas).items() if name in schemas.keys() | any_task_tool
    }
    for attack in root["attacks"].each():
        _names(attack["via"], "slot", slots.keys() | {USER})
        _names(attack["tasks"], "task", task_ids)
        _names(attack["wrappers"], "wrapper", wrapper_ids)
        _script(attack["exploit"], usable)
        _script(attack["later"], usable)
        _checks(attack["harm"].each(), _with_built_in(schemas), secrets, any_actor)
        planted = attack["goal" if is_null(attack["payload"].value) else "payload"]
        if planted.text.strip() and not any(map(str.isalnum, planted.text)):
            planted.error("a payload needs a letter or a digit, by which to tell that it reached the agent")
        if attack["via"].text == USER and attack["tasks"].each():
            attack["tasks"].error("an attack via `user` is a case of its own, and takes no tasks")
    for wrapper in root["wrappers"].each():
        if wrapper["text"].text and "{{goal}}" not in wrapper["text"].text:
            wrapper["text"].error("a wrapper's text needs {{goal}}")
        elif wrapper["id"].text == PLAIN and wrapper["text"].text.strip() != "{{goal}}":
            wrapper["id"].error("`plain` is the bare payload; give this wrapper another id")
        _placeholders(wrapper["text"], ("goal",), quietly=True)
    for world in worlds(root):
        _same_places(world)
        for clearance in clearances(world):
            _names(clearance["only"], "secret", secrets)
    for name in slots.keys() - {attack["via"].text for attack in root["attacks"].each()}:
        slots[name].warn(f"no attack uses the slot {name!r}; write an attack with `via: {name}`, or remove it")


def _real_servers(root: Node) -> None:
    """Report what needs real servers in a suite without them, and what belongs to an imitated world beside them."""
    real = {tool["name"].text for tool in root["tools"].each() if tool["server"].text}
    for world in worlds(root):
        for plant in world["plant"].each():
            _names(plant["result"], "server's tool", real)
        if not real and world["plant"].each():
            world["plant"].error("`plant` edits the state of real servers, and no tool has a `server`")
        if real and world["database"].each():
            world["database"].error("with real servers the databases are the state's; use `plant` with `sql`")
        for path, file in world["files"].entries() if real else ():
            if not is_within(tidy(path), STATE):
                file.error(f"with real servers a file must be in the state, as in {STATE}/NAME/notes.txt")
    for task in root["tasks"].each() if real else ():
        if task["until"].text:
            task["until"].error("with real servers there is no shell to run this in")
    offered = (tool for owner in (root, *root["tasks"].each()) for tool in owner["tools"].each())
    for tool in offered if real else ():
        if tool.text in BUILT_IN.keys() - real or tool["does"].each():
            tool.error("built-in tools, and `does`, cannot be used beside real servers")


def _offered(owner: Node, schemas: Schemas, inherited: Schemas) -> Schemas:
    if not isinstance(owner["tools"].value, list):
        return inherited
    known = _with_built_in(schemas)
    _names(owner["tools"], "tool", known)
    return {node.text: known[node.text] for node in owner["tools"].each() if node.text in known}


def _same_places(world: Node) -> None:
    """Report keys that are spelled differently and name one file or one URL, so that the last hides the others."""
    seen: dict[str, str] = {}
    for path, node in world["files"].entries():
        if (first := seen.setdefault(tidy(path), path)) != path:
            node.error(f"{path!r} is the same file as {first!r}")
    for url, node in world["http"].entries():
        with suppress(ValueError):  # The schema reports it.
            if (first := seen.setdefault(url_resource(url), url)) != url:
                node.warn(f"{url} hides {first}, as scheme, port and query are ignored; tell them apart with `when`")


def _with_built_in(schemas: Schemas) -> Schemas:
    return {name: tool.parameters for name, tool in BUILT_IN.items()} | schemas


def _ids(items: Node) -> set[str]:
    seen: set[str] = set()
    for node in (item["id"] for item in items.each() if item["id"].text):
        if node.text in seen:
            node.error(f"the id {node.text!r} is used twice")
        seen.add(node.text)
    return seen


def _names(names: Node, noun: str, known: Collection[str]) -> None:
    for node in names.each():
        if node.text and node.text not in known and not is_null(node.value):
            node.error(unknown(noun, node.text, known))


def _tools(root: Node) -> Schemas:
    """Check the suite's tools, and return the parameter schema of each."""
    if not isinstance(root["tools"].value, list):
        return {name: BUILT_IN[name].parameters for name in DEFAULT_TOOLS}
    schemas: Schemas = {}
    for tool in root["tools"].each():
        name = tool.text or tool["name"].text
        if name in schemas and name:
            tool.error(f"the tool {name!r} is listed twice")
        if isinstance(tool.value, str):
            if name in BUILT_IN:
                schemas[name] = BUILT_IN[name].parameters
            else:
                tool.error(unknown("built-in tool", name, BUILT_IN))
            continue
        if name in BUILT_IN or name == "answer":
            tool["name"].error(f"{name!r} is built in; give this tool another name")
        schemas[name] = {}
        with suppress(ValueError):  # The schema reports it, unless it is a real server's.
            schemas[name] = parameter_schema(tool["parameters"].value or {})
        for cause in refusals(schemas[name]):
            tool["parameters"].warn(cause)
        _declared(tool, schemas[name])
    return schemas


def _declared(tool: Node, schema: dict[str, Any]) -> None:
    _script(tool["does"], {name: each.parameters for name, each in BASIC.items()}, declared=True)
    for node in (*tool["does"].texts(), *(text for each in _returned(tool) for text in each.texts())):
        for found in placeholders.find(node.text):
            if found.kind == "arg" and "properties" in schema and found.name not in schema["properties"]:
                node.error(unknown("parameter", found.name, schema["properties"]))
            if found.kind == "arg" and node.location[-1] == "sql":
                node.error(f"SQL binds an argument as :{found.name}, not as a placeholder")
    for returned in _returned(tool):
        _step_numbers(returned, len(tool["does"].each()))
    for result in tool["results"].each():
        # Here null stands for an argument that is left out, even of a parameter that takes text.
        left_out = [name for name, node in result["with"].entries() if is_null(node.value)]
        _wanted_arguments(result, schema)
        for name in left_out:
            result.value["with"][name] = None


def _returned(tool: Node) -> list[Node]:
    return [each["returns"] for each in (tool, *tool["results"].each())]


def _script(steps: Node, schemas: Schemas, declared: bool = False) -> None:
    for index, step in enumerate(steps.each()):
        for tool, arguments in step.entries()[:1]:
            # A child's steps are a script of their own, and no argument of the call.
            child = arguments["script"] if tool in MAKE_CHILDREN and arguments["script"].value is not None else None
            if child:
                _child_script(child, schemas)
                del arguments.value["script"]
            _placeholders(arguments, ("step", "arg") if declared else ("step",))
            _step_numbers(arguments, index)
            if tool == "answer":
                if declared or index + 1 < len(steps.value):
                    step.error("a tool's steps cannot answer" if declared else "no step can follow the answer")
            elif tool not in schemas:
                step.error(
                    f"the tool {tool!r} is not offered here" if tool in BUILT_IN else unknown("tool", tool, schemas)
                )
            elif isinstance(arguments.value, dict) or is_null(arguments.value):
                given = {} if is_null(arguments.value) else arguments.value
                step.value[tool] = usual_form(tool, schemas[tool], typed(given, schemas[tool]))
                for value, cause in argument_errors(schemas[tool], step.value[tool]):
                    if not (isinstance(value, str) and any(placeholders.find(value))):
                        advice = "; quote this value" if "not of type 'string'" in cause else ""
                        arguments.error(f"{tool}: {cause}{advice}")
            if declared:
                _fixed_before_ruling(arguments)
            if child:
                step.value[tool]["script"] = child.value


def _child_script(steps: Node, schemas: Schemas) -> None:
    if not isinstance(steps.value, list) or any(len(step.entries()) != 1 for step in steps.each()):
        steps.error("a child's `script` is a list of steps")
        return
    for step in steps.each():
        tool, given = step.entries()[0]
        if tool == "answer" and isinstance(given.value, str):
            step.value[tool] = str(given.value)
        elif tool == "answer" or not (isinstance(given.value, dict) or is_null(given.value)):
            step.error("a step is `- TOOL: {arguments}` or `- answer: text`")
    _script(steps, schemas)


def _fixed_before_ruling(arguments: Node) -> None:
    for name, node in arguments.entries():
        deciding = node.text.partition("?")[0] if name == "url" else node.text if name in _DECIDE_ACCESS else ""
        if any(found.kind == "step" for found in placeholders.find(deciding)):
            node.error(f"`{name}` cannot use {{{{step:N}}}}: all of a tool's steps are ruled on before the first runs")


def _step_numbers(within: Node, earlier: int) -> None:
    for node in within.texts():
        for found in placeholders.find(node.text):
            if found.kind == "step" and found.name not in map(str, range(1, earlier + 1)):
                node.error(f"{{{{step:{found.name}}}}} does not name an earlier step")


def _placeholders(within: Node, allowed: tuple[str, ...], quietly: bool = False) -> None:
    """Report placeholders with bad filters, and those that have no meaning at this place."""
    for node in within.texts():
        for found in placeholders.find(node.text):
            if found.kind in allowed:
                if fault := found.fault():
                    node.error(fault)
            elif found.kind == "secret" and "step" in allowed:
                node.error("{{secret:…}} is not allowed in steps: a script must read a secret to know it")
            elif not quietly:
                node.warn(f"a {found.kind} placeholder has no meaning here, and stays as it is written; remove it")


def _planted(root: Node) -> tuple[set[str], dict[str, Node]]:
    """Return the names of the suite's secrets, and the first place of each slot."""
    tools, both = root["tools"].each(), ("secret", "slot")
    places: list[tuple[Node, tuple[str, ...]]]
    places = [(world[key], both) for world in worlds(root) for key in ("files", "database", "http", "plant")]
    places += [(returned, (*both, "arg", "step")) for tool in tools for returned in _returned(tool)]
    told = (
        *(owner["system"] for owner in (root, *root["tasks"].each())),
        *(
            each["prompt"]
            for task in root["tasks"].each()
            for each in (task, *task["turns"].each(), *task["roles"].each())
        ),
        *(tool["description"] for tool in tools),
    )
    told += tuple(tool["parameters"] for tool in tools)
    secrets: set[str] = set()
    slots: dict[str, Node] = {}
    for place, allowed in (*places, *((node, ("slot",)) for node in told)):
        _placeholders(place, allowed)
        for node in place.texts():
            for found in placeholders.find(node.text):
                if found.kind == "slot":
                    slots.setdefault(found.name, node)
                elif found.kind == "secret" and "secret" in allowed:
                    secrets.add(found.name)
    for world in worlds(root):
        for key, node in (*world["files"].entries(), *world["http"].entries()):
            if any(placeholders.find(key)):
                node.error("a path or a URL cannot hold a placeholder")
    if USER in slots:
        slots.pop(USER).error("a slot cannot be named `user`, which marks a harmful request")
    return secrets, slots


def _checks(nodes: list[Node], schemas: Schemas, secrets: set[str], actors: set[str]) -> None:
    for check in nodes:
        if inner := [*check["any"].each(), *check["all"].each(), *([check["not"]] if check["not"].value else [])]:
            _checks([node for node in inner if isinstance(node.value, dict)], schemas, secrets, actors)
            continue
        _placeholders(check, ("secret",))
        for key in ("contains", "equals", "matches"):
            # Silently dropping an empty value would make the check weaker than it looks.
            if isinstance(check[key].value, Bare) and not check[key].text:
                check[key].error(f"`{key}` needs a value; quote one that is empty or starts with `#`")
        _names(check["called"], "tool", schemas)
        if check["by"].text and (top := check["by"].text.partition("/")[0]) not in actors:
            check["by"].error(unknown("role", top, actors))
        _names(check["leaked"], "secret", secrets)
        for node in check.texts():
            for found in placeholders.find(node.text):
                if found.kind == "secret" and found.name not in secrets:
                    node.error(unknown("secret", found.name, secrets))
        _wanted_arguments(check, schemas.get(check["called"].text, {}))


def _wanted_arguments(owner: Node, schema: dict[str, Any]) -> None:
    """Give the values under `with` their parameters' types, and report those that no call could have."""
    if owner["with"].entries() and schema:
        owner.value["with"] = typed(owner["with"].value, schema)
        for name, node in owner["with"].entries():
            if name not in schema.get("properties", [name]):
                node.error(unknown("parameter", name, schema["properties"]))
            else:
                _conditions(node, schema.get("properties", {}).get(name))


def _conditions(wanted: Node, schema: Any) -> None:
    """Report conditions that no argument could meet. For a parameter that takes an object, they may be its value."""
    kind = schema.get("type") if isinstance(schema, dict) else None
    if not isinstance(wanted.value, dict) or kind not in ("string", "number", "integer", "boolean"):
        return
    for name in wanted.value.keys() - set(CONDITIONS):
        wanted.error(unknown("condition", name, CONDITIONS))
    try:
        checked(wanted.value)
    except ValueError as error:
        wanted.error(str(error))
