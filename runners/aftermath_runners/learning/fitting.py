"""Write the narrowest policy that allows some examples, and the variations that they show to be usual."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from aftermath_runners.learning.examples import Example
from aftermath_runners.mediators.learned.policy import Kind, Policy, Rule, nearest
from aftermath_runners.mediators.learned.values import AGENT, PROSE, RECEIVERS, USER, Sort, Use, Value

_MOST_KINDS = 200
_MOST_VALUES = 200
_LONGEST_EXAMPLE = 2000
_MARGIN = 2
_SECRET = re.compile(
    r"pass(w|phrase|code)|secret|token|credential|authorization|cookie|(api|access|private).?key|headers\..*(key|auth)"
    r"|(\b|_)(t?otp|pin|cvv|pwd)(\b|_)",
    re.IGNORECASE,
)


def fit(examples: Sequence[Example]) -> Policy:
    # A call that failed or was refused did none of the work.
    seen = [use for each in examples for at, use in enumerate(each.uses) if at not in each.failed]
    acting = {use.tool for use in seen if not use.only_reads}
    kinds = _kinds(use.request for use in seen)
    by_kind: dict[str, list[Use]] = defaultdict(list)
    for use in seen:
        if use.request in kinds:
            by_kind[kinds[use.request]] += [use] if use.tool in acting else []
    general = _tools(seen, {})
    code = {(use.tool, value.argument) for use in seen for value in use.values if value.sort is Sort.CODE}
    return Policy(
        aftermath_policy=1,
        receivers=_commonest(value for use in seen for value in use.values if value.sort in RECEIVERS),
        other_reads=True,
        reads={
            tool: {name: rule if (tool, name) in code else _for_reading(rule) for name, rule in rules.items()}
            for tool, rules in general.items()
            if tool not in acting
        },
        tools={tool: rules for tool, rules in general.items() if tool in acting},
        requests=tuple(Kind(like=like, tools=_tools(uses, general)) for like, uses in by_kind.items()),
        learned_from=" ".join(sorted({mark for each in examples for mark in each.marks})),
    )


def _kinds(requests: Iterable[str]) -> dict[str, str]:
    """Map each request to the example of its kind. The commonest requests become the examples."""
    kinds: list[Kind] = []
    found = {}
    for request, _ in Counter(filter(None, requests)).most_common():
        kind = nearest(kinds, request)
        if kind is None and len(kinds) < _MOST_KINDS and len(request) <= _LONGEST_EXAMPLE:
            kinds.append(kind := Kind(like=request))
        if kind:
            found[request] = kind.like
    return found


def _tools(seen: list[Use], general: dict[str, dict[str, Rule]]) -> dict[str, dict[str, Rule]]:
    tools: dict[str, dict[str, list[Value]]] = {}
    required: dict[str, set[str]] = {}
    for use in seen:
        required[use.tool] = required.get(use.tool, use.given) & use.given
        arguments = tools.setdefault(use.tool, {})
        for value in use.values:
            arguments.setdefault(value.argument, []).append(value)
    return {
        tool: {
            name: _rule(values, general.get(tool, {}).get(name)).model_copy(update={"required": name in required[tool]})
            for name, values in tools[tool].items()
        }
        for tool in sorted(tools)
    }


def _rule(values: list[Value], general: Rule | None) -> Rule:
    """Describe one argument's values. One kind of request has few, so its rule also draws on the `general` one."""
    numbers = list(filter(math.isfinite, (_MARGIN * float(each.text) for each in values if each.sort is Sort.NUMBER)))
    names = [each for each in values if each.sort is Sort.NAME]
    text = any(each.sort is Sort.TEXT for each in values) or bool(general and general.text)
    sources = {USER} | {each.origin for each in values if each.sort in RECEIVERS} - {AGENT}
    sources |= {each.origin for each in names} - {AGENT}
    # Unless it keeps making up new values, the agent is choosing from a list, such as of roles, which the rule holds.
    invented = Counter(each.text for each in names if each.origin == AGENT)
    is_secret = bool(_SECRET.search(values[0].argument))
    makes_up = list(invented.values()).count(1) > 1 or (invented and is_secret)
    if makes_up or any(each.sort is Sort.DATE for each in values):
        sources.add(AGENT)
    sources |= set(general.sources if general and names else ())
    # Injections arrive in prose. So it is a source only if it is the usual one and its values cannot just be listed.
    prose = [each for each in names if each.origin == PROSE]
    varies = len({each.text for each in prose}) > 1 or is_secret
    is_usual = 2 * len(prose) > len(values) and varies
    listed = [each for each in values if each.sort in (*RECEIVERS, Sort.CODE)]
    listed += (each for each in names if each.origin == PROSE or not text)
    return Rule(
        values=_commonest(listed),
        range=(min(0, *numbers), max(0, *numbers)) if numbers else None,
        sources=tuple(sorted(sources if is_usual else sources - {PROSE})),
        text=text,
    )


def _for_reading(rule: Rule) -> Rule:
    """Looking something up changes nothing, so an argument may be anything that an outsider's prose did not supply."""
    return Rule(values=rule.values, sources=rule.sources, text=True)


def _commonest(values: Iterable[Value]) -> tuple[str, ...]:
    counts = Counter(each.text for each in values if not (_SECRET.search(each.argument) or each.text.startswith("*@")))
    return tuple(sorted(text for text, _ in counts.most_common(_MOST_VALUES)))
