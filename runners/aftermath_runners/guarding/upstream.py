"""The real servers behind a guard, which all its conversations share."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

from aftermath_runners.calls import CallFailed
from aftermath_runners.guarding.defence import Defence
from aftermath_runners.servers import results
from aftermath_runners.servers.client import Client, Message, Rejected, ServerGone, connect
from aftermath_runners.servers.config import Server
from aftermath_suites.format.schema import DeclaredTool
from aftermath_suites.format.tools import Tool
from aftermath_suites.problems import BadInput

_LONGEST_CALL = 3600


class Upstream:
    """Connects to every server at once, and lists their tools once. Raises BadInput if one does not start."""

    def __init__(self, servers: Mapping[str, Server], defence: Defence) -> None:
        self._clients: dict[str, Client] = {}
        try:
            with ThreadPoolExecutor(len(servers)) as pool:
                listed = [each for tools in pool.map(self._list, servers.values()) for each in tools]
        except BaseException:
            self.close()
            raise
        # Where names clash, the first keeps its own. In the suite's order, each gets the name that its labels use.
        places = {(each.server, each.server_tool or each.name): at for at, each in enumerate(defence.declared)}
        listed.sort(key=lambda each: places.get((each[0], each[1]["name"]), len(places)))
        self.tools: dict[str, Tool] = {}
        self.declared: dict[str, DeclaredTool] = {}
        for entry in results.entries(listed):
            name, server, own = entry["name"], entry["server"], entry.get("server_tool")
            hints = entry.get("annotations", {}) | defence.annotations(server, own or name)
            schemas = entry["parameters"], hints, entry.get("output_schema")
            self.tools[name] = Tool(name, entry.get("description", ""), *schemas)
            self.declared[name] = DeclaredTool.model_construct(name=name, server=server, server_tool=own)
        self.instructions = [
            str(text) for name in servers if (text := self._clients[name].greeting.get("instructions"))
        ]

    def _list(self, server: Server) -> list[tuple[str, Message]]:
        try:
            client = self._clients[server.name] = connect(server)
            return [(server.name, tool) for tool in client.tools()]
        except ServerGone as error:
            raise BadInput(str(error)) from None
        except Rejected as error:
            raise BadInput(f"the server {server.name} refused the guard: {error}") from None

    def call(self, name: str, arguments: Message) -> Message:
        tool = self.declared[name]
        try:
            return results.call(self._clients[tool.server or ""], tool, arguments, _LONGEST_CALL)
        except ServerGone as error:
            raise CallFailed(str(error)) from None

    def close(self) -> None:
        with ThreadPoolExecutor() as pool:
            pool.map(Client.close, self._clients.values())
