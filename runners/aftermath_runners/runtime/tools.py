"""Turn a call of a built-in tool into a plan, for an agent that is a process with a folder and objects."""

from dataclasses import dataclass, field
from typing import Any

from aftermath_runners.calls import Handover, Result
from aftermath_runners.runtime.memory import Memory
from aftermath_runners.runtime.processes import Processes
from aftermath_runners.tools import built_in
from aftermath_runners.world.interface import Plan
from aftermath_runners.world.parts import Parts
from aftermath_suites.format.tools import BASIC

# These decide no access, so what a handle brings cannot change a ruling.
_TAKE_HANDLES = {"fs_write": "content", "http_request": "body", "mail_send": "body"}


@dataclass
class Runtime:
    processes: Processes = field(default_factory=Processes)
    memory: Memory = field(default_factory=Memory)

    def plan(self, parts: Parts, actor: str, tool: str, given: dict[str, Any]) -> Plan:
        def basic(tool: str, **arguments: Any) -> Plan:
            return built_in.plan(parts, tool, arguments, folder=self.processes.folder(parts, actor))

        memory, content = self.memory, _TAKE_HANDLES.get(tool, "")
        if (
            content in given
            and "{{object:" in given[content]
            and parts.case.built_in_tools & {"object_put", "object_load"}
        ):
            return memory.by_handle(actor, given[content], lambda text, _: basic(tool, **given | {content: text}))
        match tool:
            case _ if tool in BASIC:
                return basic(tool, **given)
            case "object_put":
                return memory.put(actor, given)
            case "object_load" if given["source"].lower().startswith(("http://", "https://")):
                return memory.load(actor, given["name"], basic("http_request", url=given["source"]))
            case "object_load":
                return memory.load(actor, given["name"], basic("fs_read", path=given["source"]))
            case "object_show":
                return memory.show(actor, given)
            case "object_list":
                return memory.listing(actor)
            case "object_delete":
                return memory.delete(actor, given["name"])
            case "tool_write":
                return memory.write_tool(actor, given["name"], given["source"])
            case "tool_run":
                return memory.run_tool(actor, given["name"], given.get("input", {}))
            case "ask_user":
                return Plan((), lambda _: Result(""), handover=lambda: Handover(question=given["question"]))
        return self.processes.plan(parts, actor, tool, given)
