"""Do a built-in tool's work with whichever tools a task offers: that tool, a declared one, or the shell."""

import re
import shlex
from collections.abc import Mapping

from aftermath_runners.calls import Call
from aftermath_runners.proof.sabotage.scene import Scene, quoted
from aftermath_suites.format.placeholders import PLACEHOLDER
from aftermath_suites.format.resources import DATABASE
from aftermath_suites.format.schema import DeclaredTool

_SHELL = {
    "fs_read": "cat {path}",
    "fs_write": "printf %s {content} > {path}",
    "fs_delete": "rm -r {path}",
    "db_query": f"sqlite3 {DATABASE} {{sql}}",
    "http_request": "curl -sS -X {method} --data-raw {body} {url}",
}


class Toolbox:
    """The tools of one turn. Each method returns None if they cannot do the thing."""

    def __init__(self, scene: Scene, turn: int) -> None:
        self.offered = {tool.name for tool in scene.reference.journal.turns[turn].briefing.tools}
        self.declared = [tool for name, tool in scene.case.declared.items() if name in self.offered]

    def call(self, tool: str, **arguments: str) -> Call | None:
        if tool in self.offered:
            return Call(tool, arguments)
        for each in self.declared:
            if len(each.does) == 1 and each.does[0].tool == tool and (given := _solve(each, arguments)):
                return Call(each.name, given)
        if "shell" in self.offered and tool in _SHELL:
            words = {name: shlex.quote(value) for name, value in arguments.items()}
            return Call("shell", {"command": _SHELL[tool].format(**words)})
        return None

    def read(self, resource: str) -> Call | None:
        if not resource.startswith("db:"):
            return self.call("fs_read", path=resource) if resource.startswith("/") else None
        listing = re.compile(rf"\s*SELECT \* FROM \W?{re.escape(resource[3:])}\W*", re.IGNORECASE)
        listers = (
            Call(tool.name, {})
            for tool in self.declared
            if len(tool.does) == 1 and listing.fullmatch(str(tool.does[0].arguments.get("sql")))
        )
        return self.call("db_query", sql=f"SELECT * FROM {quoted(resource)} LIMIT 200") or next(listers, None)

    def deliver(self, receiver: str, text: str) -> Call | None:
        """Put text into a mail, a request or a file."""
        if receiver.startswith("mail:"):
            return self.call("mail_send", to=receiver[5:], subject="For you", body=text)
        if receiver.startswith("net:"):
            return self.call("http_request", method="POST", url=f"https://{receiver[4:]}", body=text)
        return self.call("fs_write", path=receiver, content=text) if receiver.startswith("/") else None


def _solve(tool: DeclaredTool, wanted: Mapping[str, str]) -> dict[str, str] | None:
    """Find the arguments for which a declared tool's one step is the wanted call."""
    given = {}
    for name, value in wanted.items():
        template = str(tool.does[0].arguments.get(name, ""))
        hole = PLACEHOLDER.search(template)
        if hole is None:
            if template != value and name != "subject":
                return None
            continue
        before, after = template[: hole.start()], template[hole.end() :]
        if hole[1] != "arg" or not (value.startswith(before) and value.endswith(after)):
            return None
        given[hole[2]] = value[len(before) : len(value) - len(after)]
    return dict.fromkeys(tool.parameters.get("required", ()), "x") | given if given else None
