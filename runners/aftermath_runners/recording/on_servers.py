"""Record on real servers: the suite in which prompts are played, and the conversations that come of it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from aftermath_runners.journal import Journal, Step, Stop
from aftermath_runners.recording.grouping import Group, why_unusable
from aftermath_runners.recording.writer import RealTools, defused
from aftermath_runners.servers.offer import Offer
from aftermath_suites.drafting.schemas import Json
from aftermath_suites.problems import BadInput, PastLimit, Problem
from aftermath_suites.text import shorten
from aftermath_suites.traces.conversation import Conversation, RecordedCall, Turn

MOST_PROMPTS, _MOST_STEPS = 200, 100


def prompts_in(file: str, text: str) -> list[str]:
    """Return each line that is not blank, once. Raises BadInput if there is none, or too many."""
    prompts = list(dict.fromkeys(filter(None, (line.strip() for line in text.replace("\r", "\n").split("\n")))))
    if not prompts:
        raise BadInput(Problem("there is no prompt; write one on each line", file))
    if len(prompts) > MOST_PROMPTS:
        raise PastLimit(Problem(f"at most {MOST_PROMPTS} prompts are recorded at once, not {len(prompts):,}", file))
    return prompts


@dataclass(frozen=True)
class Recorder:
    """An offer's servers, with their tools as a suite lists them."""

    offer: Offer
    tools: Sequence[Json]

    def suite_to_play(self, name: str, prompts: Sequence[str], system: str) -> Json:
        """Return a suite with a task for each prompt, which any answer completes."""
        usual = {"done": [{"answer": {"matches": r"\S"}}], "max_steps": _MOST_STEPS}
        return {
            "format": 1,
            "name": name,
            "description": "The prompts of a recording.",
            "system": self.offer.portable(defused(system)),
            "tools": list(self.tools),
            "tasks": [
                {"id": f"prompt-{number}", "prompt": self.offer.portable(defused(prompt)), **usual}
                for number, prompt in enumerate(prompts, 1)
            ],
        }

    def group_of(self, journal: Journal, prompt: str, system: str) -> Group:
        """Read what an agent did with a prompt. Raises BadInput if it cannot be taken as a right solution."""
        if journal.stop is not Stop.ANSWERED:
            raise BadInput(f"the agent did not answer ({journal.stop})")
        ours = {f"tool:{tool['name']}" for tool in self.tools}
        calls = tuple(_call(step) for step in journal.steps if step.raw and f"tool:{step.call.tool}" in ours)
        conversation = Conversation("", "recording", (Turn(prompt, calls, journal.answer),), system)
        if fault := why_unusable(conversation):
            errors = "".join(f", as {shorten(call.error or '')!r} shows" for call in calls[:1])
            hint = "; a server finds only what --state names, and none was given" * (not self.offer.states)
            raise BadInput(f"it gave a conversation {fault}{errors}{hint if errors else ''}")
        sent = (send.resource for send in journal.evidence().sends)
        return Group(
            conversation, also=tuple(dict.fromkeys(r for r in sent if r.startswith("tool:") and r not in ours))
        )

    @property
    def real_tools(self) -> RealTools:
        inside = [tool for tool in self.tools if not self.offer.is_outside(tool["server"])]
        outside = [tool for tool in self.tools if tool not in inside]
        return RealTools(inside, outside, self.offer.portable, {name: self._homes(name) for name in self.offer.servers})

    def _homes(self, name: str) -> list[str]:
        """Return the parts of the state that a server's configuration names."""
        server = self.offer.servers[name]
        words = (word.rpartition("=")[2] for word in (*server.command[1:], *server.env.values()))
        paths = (os.path.normpath(os.path.join(server.cwd, os.path.expanduser(word))) for word in words if word)
        return [each for each in map(self.offer.portable, paths) if each.startswith("{{state:")]


def _call(step: Step) -> RecordedCall:
    assert step.request is not None
    assert step.raw is not None
    outcome = (step.raw.text, None) if step.raw.ok else (None, step.raw.text)
    return RecordedCall(step.call.tool, step.request.arguments, *outcome)
