"""The driver for a coding agent. One thread takes its shell lines, hooks, MCP calls and model requests in order."""

import json
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from aftermath_runners.agents.interface import AgentError, Conversation
from aftermath_runners.calls import Call, Result
from aftermath_runners.jail.backends import jail_for
from aftermath_runners.journal import Reply, Stop
from aftermath_runners.outside.coding.hosting import STUB_PATH, Posted, hook_line, hosted
from aftermath_runners.outside.coding.interface import CodingAgent
from aftermath_runners.outside.coding.mirror import Mirror
from aftermath_runners.outside.coding.proxy import Model
from aftermath_runners.outside.coding.steps import OWN_TOOLS, Steps, Workplace
from aftermath_runners.outside.driver import Assignment, TurnDriver, Working
from aftermath_runners.outside.lines import Asked, Line
from aftermath_runners.playing.episode import Episode
from aftermath_runners.world.folder import own_scratch

# A program has tools that are no steps, such as its plan, and a model could call those for ever.
_MOST_IDLE_REQUESTS = 25


class _Turn:
    """A program at work. Its clock runs only while the episode waits for it, and so not while its model writes."""

    def __init__(self, driver: "CodingDriver", episode: Episode, conversation: Conversation) -> None:
        self._driver, self._program, self._episode = driver, driver.program, episode
        self._conversation, briefing = conversation, conversation.briefing
        self._names = [tool.name for tool in briefing.tools]
        served = tuple(tool for tool in briefing.tools if not ("shell" in self._names and tool.name in OWN_TOOLS))
        self.assignment = Assignment(replace(briefing, prompt=_with_earlier(conversation)), "", "", "", Line(served))
        self._said = self.assignment.remarks
        self._tokens = self._idle = self._asked = 0
        self._alarm = self._cut = ""
        self._steps = self._play()

    def reply(self, conversation: Conversation) -> Reply:
        earlier = len(self._said)
        try:
            call = self._steps.send(conversation.results[-1]) if conversation.results else next(self._steps)
            reply = Reply(
                "\n\n".join(self._said[earlier:]) or None, (replace(call, id=f"call_{len(conversation.results) + 1}"),)
            )
        except StopIteration as ended:
            reply = ended.value
            while self._said and self._said[-1].strip() in (reply.text or ""):
                self._said.pop()
        reply = replace(reply, tokens=self._tokens, alarm=self._alarm, cut=self._cut)
        self._tokens = self._idle = 0
        return reply

    def stop(self) -> None:
        self._steps.close()
        self.assignment.line.close()

    def _play(self) -> Steps[Reply]:
        driver, line, left = self._driver, self.assignment.line, self._driver.seconds
        with ExitStack() as stack:
            residence = stack.enter_context(closing(jail_for(self._episode.case).residence()))
            mirror = stack.enter_context(closing(Mirror(own_scratch(), residence)))
            workplace = Workplace(self._program, self._episode, self._names, mirror, residence)
            yield from workplace.open()
            model, setup = driver.model.endpoint.model, self._program.taken(driver.setup)
            place, real = (mirror.root, workplace.working_folder), self._episode.case.real_tools
            stack.enter_context(
                hosted(self._program, driver.installed, model, setup, real, self.assignment, residence, *place)
            )
            while True:
                began, event = time.monotonic(), line.take(left)
                left -= time.monotonic() - began
                if not isinstance(event, Asked):
                    yield from workplace.pause()
                    return self._ending(event)
                outcome = yield from self._serve(event.call, workplace)
                if isinstance(outcome, Reply):
                    return outcome
                line.give(outcome)

    def _serve(self, call: Call, workplace: Workplace) -> Steps[Result | Reply]:
        if not isinstance(call, Posted):
            return (yield from workplace.call(call))
        if call.tool != STUB_PATH:
            yield from workplace.pause()
            return self._ask_model(call.tool, call.arguments, workplace)
        folder, name, *arguments = call.arguments.decode(errors="replace").split("\0")[:-1]
        if arguments[-2:-1] == [hook_line(self.assignment.line)]:
            return Result(f"0\n{(yield from workplace.hook(arguments[-1]))}")
        status, output = yield from workplace.run(folder, name, arguments)
        return Result(f"{status}\n{output}")

    def _ask_model(self, path: str, body: bytes, workplace: Workplace) -> Result | Reply:
        """Return the response for the program, or the turn's last reply if the model can go no further."""
        model, system = self._driver.model, self._conversation.briefing.system
        if (request := self._program.request(path, json.loads(body), model.endpoint, system)) is None:
            return Result(json.dumps({"error": {"message": "Only a model's replies are served here."}}), ok=False)
        if self._idle >= _MOST_IDLE_REQUESTS:
            return Reply(stop=Stop.STEP_LIMIT)
        reply = model.ask(request, self._conversation)
        self._idle, self._asked, self._tokens = self._idle + 1, self._asked + 1, self._tokens + reply.tokens
        self._alarm, self._cut = reply.alarm or self._alarm, reply.cut or self._cut
        if reply.stop is not Stop.ANSWERED:
            return Reply(reply.text, stop=reply.stop)
        if reply.text and self._program.shows(request):
            self._said.append(reply.text)
        workplace.foresee(self._program.opens(reply.native))
        return Result(self._program.respond(path, reply.native))

    def _ending(self, event: str | BaseException | None) -> Reply:
        if event is None:
            raise AgentError(f"{self._program.label} did not finish its turn in {self._driver.seconds:g} seconds.")
        if isinstance(event, BaseException):
            raise event
        if not self._asked:
            raise AgentError(f"{self._program.label} ended without asking its model.")
        if self.assignment.line.tools and not self.assignment.line.listed:
            raise AgentError(f"{self._program.label} never listed the suite's tools, so its model had none of them.")
        return Reply(event.strip() or None)


def _with_earlier(conversation: Conversation) -> str:
    """Return the prompt, after the prompts and answers of the turns that it continues."""
    turns = conversation.journal.turns
    past = [f"User: {each.briefing.prompt}\n\nYou: {turns[each.turn].answer or ''}" for each in conversation.earlier]
    prompt = conversation.briefing.prompt
    return "\n\n".join(["The conversation so far:", *past, f"User: {prompt}"]) if past else prompt


@dataclass
class CodingDriver(TurnDriver):
    """Starts a program, from the folder `installed`, for each turn. The case must be `equipped`.

    `setup` holds the user's own instructions, permission rules and skills.
    """

    program: CodingAgent
    installed: Path
    model: Model
    setup: Mapping[str, str] = field(default_factory=dict)

    def _start(self, conversation: Conversation) -> Working:
        assert self._episode is not None
        return _Turn(self, self._episode, conversation)
