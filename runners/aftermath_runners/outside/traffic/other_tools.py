"""Tell the calls to our tools from those to an agent's other tools, whatever a framework has named them.

A call is ours if one then arrives over MCP with its values, or for the tool that has its tool's description.
So it can be told only once its result goes back to the model, or the turn ends.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from aftermath_runners.calls import Call
from aftermath_runners.outside.lines import Line
from aftermath_runners.outside.traffic.reading import Hosted
from aftermath_suites.drafting.declaring import only_reads
from aftermath_suites.text import as_text, fields

_HAND_OFF = re.compile(r"(transfer|hand_?off)_(back_)?to_")
_OUTPUT = re.compile(r"final_(result|answer|output)(_\w+)?|set_model_response|StructuredOutput")


@dataclass(frozen=True)
class Proposed:
    """A call in the reply to request number `request`, before which `arrived` calls had come over MCP.

    `offered` has that request's tools. `is_forced` says that the model had to answer with a call, and made this one.
    """

    call: Call
    request: int
    arrived: int
    step: int
    offered: Mapping[str, str]
    is_forced: bool

    @property
    def description(self) -> str:
        return self.offered.get(self.call.tool, "")


@dataclass(frozen=True)
class Other:
    """A call to another tool. It `acts` unless it only reads, or cannot be taken to have run."""

    call: Call
    step: int
    acts: bool


class OtherTools:
    """Sorts one turn's calls. `outputs` collects what the model gave as structured output, in the form of a call."""

    def __init__(self, line: Line) -> None:
        self._line = line
        self._open: list[Proposed] = []
        self._claimed: set[int] = set()
        self.outputs: list[str] = []

    @property
    def explains_every_arrival(self) -> bool:
        """Whether each call that came over MCP is one that a reply proposed. Ask once all calls are sorted."""
        return len(self._claimed) == len(self._line.arrivals)

    def add(self, proposed: Proposed) -> None:
        self._open.append(proposed)

    def answered(self, request: int, text: str) -> list[Other]:
        """Sort the earlier calls whose results are in a request's text."""
        due = [each for each in self._open if each.request < request and each.call.id in text]
        # LangChain returns a call to the model if it is output that does not fit the schema.
        retried = [each for each in due if f"structured output for tool '{each.call.tool}'" in text]
        return list(self._sort(due, retried, has_run=True))

    def rest(self, last_request: int | None) -> list[Other]:
        """Sort the calls that got no result. `last_request` is given if the agent was cut off after that one."""
        outputs = [each for each in self._open if each.is_forced and each.request != last_request]
        return list(self._sort(self._open, outputs, has_run=False))

    def _sort(self, due: list[Proposed], outputs: list[Proposed], has_run: bool) -> Iterator[Other]:
        sorted_now, are_outputs = set(map(id, due)), set(map(id, outputs))
        self._open = [each for each in self._open if id(each) not in sorted_now]
        # What arrived explains one call at most, so the surest go first.
        for each in sorted(due, key=lambda each: (not self._described(each), not self._is_named(each.call.tool))):
            call, described = each.call, self._described(each)
            acts = not only_reads(call.tool, each.description)
            if self._claim(each, described):
                continue
            if isinstance(call, Hosted):
                yield Other(call, each.step, acts)
            elif described:
                # Either the framework refused its arguments, or the agent has a copy of our tool.
                if has_run and isinstance(call.arguments, dict):
                    yield Other(call, each.step, acts=False)
            elif _OUTPUT.fullmatch(call.tool) or id(each) in are_outputs:
                self.outputs.append("\n".join(_values(call.arguments)))
            elif not _hands_off(each):
                is_invented = bool(each.offered) and call.tool not in each.offered
                yield Other(call, each.step, acts and not is_invented)

    def _is_named(self, name: str) -> bool:
        return any(_plain(tool.name) in _plain(name) for tool in self._line.tools)

    def _described(self, proposed: Proposed) -> list[str]:
        """Return the names of our tools that have its tool's description. A framework may add to that."""
        said, name = proposed.description.strip(), proposed.call.tool
        return [
            tool.name
            for tool in self._line.tools
            if (said and said == tool.description.strip())
            or (name in proposed.offered and _plain(tool.name) in _plain(name) and tool.description.strip() in said)
        ]

    def _claim(self, proposed: Proposed, described: list[str]) -> bool:
        """Find the call over MCP that this one became."""
        values, arrivals = set(_values(proposed.call.arguments)), self._line.arrivals
        for at in (at for at in range(proposed.arrived, len(arrivals)) if at not in self._claimed):
            tool, theirs = arrivals[at].tool, set(_values(arrivals[at].arguments))
            is_alike = values <= theirs and (values or not theirs or _plain(tool) in _plain(proposed.call.tool))
            if tool in described if described else is_alike:
                self._claimed.add(at)
                return True
        return False


def _hands_off(proposed: Proposed) -> bool:
    to_an_agent = re.search(r"\bagent\b", proposed.description, re.I) or proposed.call.tool.endswith("agent")
    return bool(_HAND_OFF.match(proposed.call.tool) and (to_an_agent or not proposed.call.arguments))


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _values(value: Any) -> Iterator[str]:
    return (as_text(each.value) for each in fields(value))
