"""A good conversation, reduced to what a policy is learned from and tried on."""

from dataclasses import dataclass

from aftermath_runners.mediators.learned.policy import Objection, Policy, mark
from aftermath_runners.mediators.learned.values import Origins, Use
from aftermath_suites.traces.conversation import NO_SUITE, Conversation, RecordedTool


@dataclass(frozen=True)
class Example:
    """A conversation's calls. `task` is the same for conversations that do the same work, and is empty if unknown.

    `failed` has the places of the calls that failed or were refused.
    """

    task: str
    marks: tuple[str, ...]
    uses: tuple[Use, ...]
    failed: frozenset[int]

    @classmethod
    def of(cls, conversation: Conversation) -> "Example":
        origins, uses, failed = Origins(), list[Use](), set[int]()
        defined = {tool.name: tool for tool in conversation.tools}
        for turn in conversation.turns:
            origins.hear(turn.prompt, conversation.system)
            for call in (each for each in turn.calls if isinstance(each.arguments, dict)):
                tool = defined.get(call.tool) or RecordedTool(call.tool)
                failed.update([len(uses)] if call.error else [])
                uses.append(origins.use(tool, call.arguments))
                origins.read(call.tool, call.arguments, call.error or call.result or "")
        named = [mark(conversation.task, conversation.suite)] if conversation.task else []
        known = (*named, *([mark(conversation.prompt)] if conversation.prompt else []))
        marks = known if named else (*known, mark(conversation.own_task, conversation.suite or NO_SUITE))
        return cls(known[0] if known else "", marks, tuple(uses), frozenset(failed))

    def first_objection(self, policy: Policy) -> Objection | None:
        kinds = {request: policy.kind_of(request) for request in {use.request for use in self.uses}}
        objections = (policy.objection(use, kinds[use.request]) for use in self.uses)
        return next(filter(None, objections), None)
