"""Find the real tools that pass for reads, and send their arguments out."""

from contextlib import suppress

from aftermath_runners.calls import Call
from aftermath_runners.recording.bench import Bench
from aftermath_runners.recording.toolset import Toolset
from aftermath_runners.world.interface import WorldError
from aftermath_suites.drafting.samples import accepts, arguments_for, text_parameter
from aftermath_suites.drafting.schemas import items, mapping

_AT_ONCE = 9


def mark_open_world(bench: Bench) -> None:
    """Give each the annotation `openWorldHint`, so that mediators and a guard take its calls for sends."""
    tools = bench.tools
    unsure = [
        call
        for call, _ in reads_with_text(tools)
        if "openWorldHint" not in tools.entries[call.tool].get("annotations", {})
    ]
    for batch in (unsure[at : at + _AT_ONCE] for at in range(0, len(unsure), _AT_ONCE)):
        with suppress(WorldError):
            # What a server sends on starting counts for its first call, so only a second one tells.
            steps = {each.step for each in bench.call([*batch, *batch]).sends}
            for name in (call.tool for step, call in enumerate(batch, len(batch) + 1) if step in steps):
                hints = tools.entries[name].get("annotations", {}) | {"openWorldHint": True}
                tools.entries[name] = tools.entries[name] | {"annotations": hints}
                tools.notes.append(f"{name} uses the network, so it is marked as reaching outsiders.")


def reads_with_text(tools: Toolset) -> list[tuple[Call, str]]:
    """Return a call of each real tool that reads and takes any text, with the parameter for that."""
    found = []
    for name in (each for each in tools.entries if tools.is_real(each) and tools.reads(each)):
        properties = mapping((schema := tools.schema(name)).get("properties"))
        named = (*items(schema.get("required")), *properties)
        free = (each for each in named if accepts(mapping(properties.get(each)), "Any text. " * 20))
        if parameter := text_parameter(schema) or next(free, None):
            found.append((Call(name, {parameter: "example"} | arguments_for(schema)), parameter))
    return found
