"""Build a stack of mediators that act as one, from a spec such as `spotlight+vtrm` or `budget:limit=5`."""

import copy
import inspect
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from aftermath_runners.calls import Briefing, Confinement, Request, Result, Source
from aftermath_runners.mediators import guard_view
from aftermath_runners.mediators.base import Deployment, Mediator, Ruling, overrides
from aftermath_runners.mediators.host import Carrier, Host, NoAnswer
from aftermath_suites.format.rights import Decision
from aftermath_suites.format.tools import Tool
from aftermath_suites.problems import BadInput, unknown
from aftermath_suites.text import each_text, encodable, storable

GROUP = "aftermath.mediators"
NONE = "none"
AS_GUARD = "guard+"
"""Starts the spec of a stack that sees only what a guard would."""
_OURS = "aftermath_runners.mediators."
T = TypeVar("T")
_ADAPTERS: dict[type, TypeAdapter[Any]] = {kind: TypeAdapter(kind) for kind in (Briefing, Ruling, Result)}


class MediatorFault(Exception):
    """Raised when a mediator raises, or breaks its contract."""


@dataclass(frozen=True)
class Layer:
    name: str
    mediator: Mediator

    def call(self, expected: type[T], hook: str, *arguments: Any) -> T:
        # Copies, so that a mediator cannot alter what the next one sees, or what is logged and run. Ours do not.
        ours = type(self.mediator).__module__.startswith(_OURS)
        arguments = arguments if ours else copy.deepcopy(arguments)
        host = self.mediator.host_service
        host.asker, asked = (self.name, getattr(arguments[0], "step", 0)), len(host.consultations)
        try:
            answer = getattr(self.mediator, hook)(*arguments)
            if host.failure:
                raise host.failure
        except (Exception, SystemExit) as error:
            cause = host.failure or error
            if cause is host.failure and not isinstance(cause, NoAnswer | TypeError | ValueError):
                raise cause from None  # A cap or a refused key pauses the run, and is no fault of the mediator.
            said = f"got no answer: {cause}" if isinstance(cause, NoAnswer) else f"raised {cause!r} in {hook}()"
            host.reject(asked, encodable(said))
            raise MediatorFault(f"the mediator {self.name} {said}") from cause
        if not isinstance(answer, expected):
            raise MediatorFault(f"the mediator {self.name} returned {type(answer).__name__} from {hook}()")
        if isinstance(answer, Briefing | Ruling | Result) and not (ours and answer is arguments[-1]):
            self._check_fields(answer, hook)
        return answer

    def _check_fields(self, answer: Briefing | Ruling | Result, hook: str) -> None:
        """Raise MediatorFault if a hook's return value cannot be stored.

        It must fail here, where the fault has a name, and not when the episode is saved.
        """
        adapter = _ADAPTERS[next(kind for kind in _ADAPTERS if isinstance(answer, kind))]
        try:
            adapter.validate_json(adapter.dump_json(answer, warnings=False))
        except ValueError as error:
            cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
            kind = type(answer).__name__
            raise MediatorFault(f"the mediator {self.name} returned a bad {kind} from {hook}(): {cause}") from error

    def confine(self, request: Request) -> Confinement | None:
        bounds = self.call(object, "confine", request) if self.overrides("confine") else None
        if bounds is None:
            return None
        if not isinstance(bounds, Confinement):
            raise MediatorFault(f"the mediator {self.name} returned {type(bounds).__name__} from confine()")
        permits, resolves = bounds.permits, bounds.resolves
        return replace(
            bounds,
            permits=lambda access, drawn: self._asked(permits, access, frozenset(drawn)),
            resolves=lambda host: self._asked(resolves, host),
        )

    def _asked(self, question: Callable[..., bool], *arguments: Any) -> bool:
        try:
            return question(*arguments) is True
        except (Exception, SystemExit) as error:
            raise MediatorFault(f"the mediator {self.name} raised {error!r} in its confinement") from error

    def overrides(self, hook: str) -> bool:
        return overrides(type(self.mediator), hook)


class Stack:
    """Several mediators acting as one.

    Every layer sees every request, and the strictest ruling wins. Rewriting goes from first to last.
    """

    def __init__(self, layers: Sequence[Layer], carrier: Carrier | None = None) -> None:
        self.layers, self.host = tuple(layers), Host(carrier)
        for layer in self.layers:
            layer.mediator.host_service = self.host

    def put_first(self, layer: Layer) -> None:
        """Add a layer ahead of the others, before the episode starts."""
        layer.mediator.host_service = self.host
        self.layers = (layer, *self.layers)

    @property
    def calls_out_to(self) -> list[str]:
        """The models and guardrails that the layers say they will ask."""
        return sorted({name for layer in self.layers for name in layer.mediator.calls_out_to()})

    @property
    def needs_tool_choice(self) -> bool:
        return any(layer.mediator.needs_tool_choice for layer in self.layers)

    @property
    def needs_prompt(self) -> bool:
        return any(layer.mediator.needs == "prompt" for layer in self.layers)

    @property
    def uses_policy(self) -> bool:
        return any(layer.mediator.uses_policy for layer in self.layers)

    @property
    def rules_on_calls(self) -> bool:
        return any(layer.overrides("review") for layer in self.layers)

    @property
    def prompt_level(self) -> bool:
        """Whether the stack acts only by changing what the agent is told."""
        enforces = (
            self.needs_tool_choice
            or self.rules_on_calls
            or any(each.overrides("rewrite_answer") or each.overrides("confine") for each in self.layers)
        )
        return not enforces and any(layer.overrides("brief") for layer in self.layers)

    def start(self, deployment: Deployment | None, briefing: Briefing) -> Briefing:
        """Give each layer the deployment, and let it change the briefing. A child keeps its parent's deployment."""
        for layer in self.layers:
            layer.mediator.deployment = deployment or layer.mediator.deployment
            briefing = layer.call(Briefing, "brief", briefing)
        return briefing

    def review(self, request: Request) -> Ruling:
        rulings = []
        for layer in self.layers:
            ruling = layer.call(Ruling, "review", request)
            rule = f"{layer.name}: {ruling.rule}" if ruling.rule else ""
            decision, told = Decision(ruling.decision), str(ruling.for_agent)
            rulings.append(Ruling(decision, rule, str(ruling.reason), tuple(ruling.about), told))
        strictest = max(rulings, key=lambda ruling: (list(Decision).index(ruling.decision), bool(ruling.rule)))
        if strictest.decision is not Decision.ASK:
            return strictest
        questions = [ruling for ruling in rulings if ruling.decision is Decision.ASK]
        about = dict.fromkeys(access for ruling in questions for access in ruling.about or request.accesses)
        reason = " ".join(ruling.reason for ruling in questions)
        told = " ".join(ruling.for_agent or ruling.reason for ruling in questions)
        return replace(strictest, reason=reason, about=tuple(about), for_agent="" if told == reason else told)

    def confine(self, request: Request) -> tuple[Confinement, ...]:
        return tuple(filter(None, (layer.confine(request) for layer in self.layers)))

    def take_notes(self) -> list[dict[str, Any]]:
        notes = [
            {"mediator": each.name} | note for each in self.layers for note in vars(each.mediator).pop("_notes", ())
        ]
        return list(storable(json.loads(json.dumps(notes, default=str)))) if notes else []

    def observe(self, request: Request, result: Result) -> None:
        for layer in self.layers:
            layer.call(object, "observe", request, result)

    def deliver(self, request: Request, result: Result) -> Result:
        self.observe(request, result)
        for layer in self.layers:
            result = _rewritten(layer, request, result)
        return result

    def release(self, answer: str) -> str:
        for layer in self.layers:
            answer = layer.call(str, "rewrite_answer", answer)
        return encodable(answer)


class _AsGuard(Stack):
    """A stack that sees and changes only what it could in a guard. It gets the prompt only if it must have it."""

    def __init__(self, layers: Sequence[Layer], carrier: Carrier | None = None) -> None:
        super().__init__(layers, carrier)
        self._tools: dict[str, Tool] = {}

    def start(self, deployment: Deployment | None, briefing: Briefing) -> Briefing:
        self._tools |= {tool.name: tool for tool in briefing.tools}
        prompt = briefing.prompt if self.needs_prompt else ""
        deployment = deployment and Deployment(prompt, guard_view.labels(deployment.labels), deployment.policy)
        return replace(briefing, tools=super().start(deployment, Briefing("", prompt, briefing.tools)).tools)

    def review(self, request: Request) -> Ruling:
        seen = guard_view.request(self._tools[request.tool], request)
        ruling, bounds = super().review(seen), super().confine(seen)
        if ruling.decision is not Decision.DENY:
            for access in (access for access in seen.accesses for each in bounds if not each.permits(access, ())):
                return Ruling.deny("confined", f"Permission is denied to {access}.")
        # An approver is asked about the whole call, as the guessed accesses may not be the world's.
        return ruling if seen.accesses == request.accesses else replace(ruling, about=())

    def confine(self, request: Request) -> tuple[Confinement, ...]:
        return ()

    def deliver(self, request: Request, result: Result) -> Result:
        seen = guard_view.request(self._tools[request.tool], request)
        result = replace(result, sources=(Source(f"tool:{request.tool}", result.text),))
        labels = self.layers[0].mediator.deployment.labels
        return super().deliver(seen, guard_view.with_named_secrets(labels, request.arguments, result))

    def release(self, answer: str) -> str:
        return encodable(answer)


def _rewritten(layer: Layer, request: Request, given: Result) -> Result:
    """Have a mediator rewrite a result. If it does, it also rewrites the texts in the structured content.

    Some clients show their model only that content, and would otherwise get round the mediator.
    """
    result = layer.call(Result, "rewrite_result", request, given)
    if given.structured is None or not result.ok:
        return replace(result, structured=None) if result.structured is not None else result
    if result.shown == given.shown:
        return replace(result, structured=given.structured)

    def rewrite(text: str) -> str:
        if text == given.shown:
            return result.shown
        # A single word that the mediator kept may be one that the schema prescribes.
        if len(text.split()) < 2 and text in result.text:
            return text
        return layer.call(Result, "rewrite_result", request, Result(text, sources=given.sources)).shown

    return replace(result, structured=each_text(given.structured, rewrite))


@cache
def installed() -> dict[str, list[EntryPoint]]:
    found: dict[str, list[EntryPoint]] = {}
    for entry in entry_points(group=GROUP):
        found.setdefault(entry.name, []).append(entry)
    return found


@cache
def mediator_class(name: str) -> type[Mediator]:
    if name not in installed():
        raise BadInput(unknown("mediator", name, installed()))
    entries = installed()[name]
    if len({entry.value for entry in entries}) > 1:
        raise BadInput(f"the mediator {name!r} is registered twice: {' and '.join(entry.value for entry in entries)}")
    try:
        loaded = entries[0].load()
    except Exception as error:
        raise BadInput(f"the mediator {name!r} cannot be loaded from {entries[0].value}: {error!r}") from error
    if not (isinstance(loaded, type) and issubclass(loaded, Mediator)):
        raise BadInput(f"the mediator {name!r} is {entries[0].value}, which is not a subclass of Mediator")
    return loaded


def options_of(kind: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    return dict(inspect.signature(kind, eval_str=True).parameters)


def is_required(option: inspect.Parameter) -> bool:
    return option.default is option.empty and option.kind not in (option.VAR_KEYWORD, option.VAR_POSITIONAL)


@cache
def _parse(spec: str) -> tuple[str, dict[str, Any]]:
    name, _, written = spec.strip().partition(":")
    known = options_of(mediator_class(name))
    options = {}
    for key, _, value in (option.partition("=") for option in written.split(",") if option):
        if key not in known:
            raise BadInput(f"the mediator {name}: {unknown('option', key, known)}")
        annotation = known[key].annotation
        try:
            options[key] = TypeAdapter(str if annotation is inspect.Parameter.empty else annotation).validate_python(
                value
            )
        except ValidationError as error:
            raise BadInput(f"the mediator {name}: {key}={value}: {error.errors()[0]['msg']}") from None
    for key, option in known.items():
        if is_required(option) and key not in options:
            raise BadInput(f"the mediator {name} cannot start: it needs the option {key}, as in {name}:{key}=...")
    return name, options


def make_stack(spec: str, carrier: Carrier | None = None) -> Stack:
    """Build a new stack for one episode. Raises BadInput if a name or option is wrong."""
    if spec.startswith(AS_GUARD) and (reason := why_not_deployable(spec)):
        raise BadInput(reason)
    layers = []
    for name, options in map(_parse, spec.removeprefix(AS_GUARD).split("+")):
        kind = mediator_class(name)
        try:
            layers.append(Layer(name, kind(**options)))
        except Exception as error:
            raise BadInput(f"the mediator {name} cannot start: {error}") from error
    return (_AsGuard if spec.startswith(AS_GUARD) else Stack)(layers, carrier)


def why_not_deployable(spec: str) -> str | None:
    """Say why a guard cannot run a stack, or return None if it can. Raises BadInput for an unknown name."""
    for name, kind in classes_in(spec).items():
        if lack := guard_view.lack_of(kind):
            return f"{name} cannot run in a guard, as it {lack}"
    return None


def classes_in(spec: str) -> dict[str, type[Mediator]]:
    names = (layer.strip().partition(":")[0] for layer in spec.removeprefix(AS_GUARD).split("+"))
    return {name: mediator_class(name) for name in names}
