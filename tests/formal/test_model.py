"""The properties of the model, and that the code does what the model does."""

from collections import defaultdict
from itertools import pairwise

import pytest

from aftermath_runners.mediators.vtrm.rules import Facts, decide
from aftermath_runners.plugin import Action, Decision

from .gate import case_of, expected, opened


@pytest.mark.parametrize("module", ["Gate", "Work"])
def test_the_properties_hold(tlc, module):
    assert tlc(module).outcome == "holds"


@pytest.mark.parametrize(
    ("flaw", "invariant"),
    [
        ("taint-fades", "NoLeak"),
        ("taint-starts-late", "NoLeak"),
        ("responses-do-not-taint", "NoLeak"),
        ("approval-declassifies", "NoLeak"),
        ("one-clearance-covers-all", "NoLeak"),
        ("malformed-runs", "FailsClosed"),
        ("fails-open", "FailsClosed"),
        ("logs-afterwards", "LoggedFirst"),
        ("approval-is-kept", "ApprovalUsedOnce"),
    ],
)
def test_a_broken_gate_has_a_counterexample(tlc, flaw, invariant):
    assert tlc("Gate", flaw=flaw, only=invariant).outcome == invariant


def test_a_monitor_that_is_too_strict_has_a_counterexample(tlc):
    assert tlc("Work", flaw="nothing-is-cleared").outcome == "Temporal"


def rulings_of_the_code(state):
    facts = [
        Facts(
            Action(each["action"]),
            Decision(each["policy"]),
            *map(each.get, ("secret", "cleared", "protected", "exposed")),
        )
        for each in state["request"]
    ]
    return [{"decision": decision, "rule": rule} for decision, rule in decide(facts, state["tainted"])]


def test_the_code_rules_as_the_model_does_on_every_kind_of_access(tlc):
    table = tlc("Table")
    alone = [state for state in table.states.values() if len(state["request"]) == 1]

    assert (len(table.states), len(alone)) == (table.counts[1], len(Action) * len(Decision) * 2**5)
    assert [state for state in table.states.values() if rulings_of_the_code(state) != state["rulings"]] == []


def test_the_code_rules_as_the_model_does_in_every_transition_that_rules(tlc):
    model = tlc("Gate")
    steps = [(model.states[before], model.states[after]) for before, after in model.transitions]
    ruled = [(before, after) for before, after in steps if after["phase"] == "ruled"]

    assert len({ruling["rule"] for _, after in ruled for ruling in after["rulings"]}) == 5
    assert [before for before, after in ruled if rulings_of_the_code(before) != after["rulings"]] == []


def calls_of(model):
    """For each idle state, every path through one call: to the next idle state, or to a failure."""
    successors = defaultdict(list)
    for before, after in model.transitions:
        successors[before].append(after)

    def onward(path):
        for key in successors[path[-1]]:
            ended = model.states[key]["phase"] in ("idle", "failed")
            yield from [(*path, key)] if ended else onward((*path, key))

    return {key: list(onward((key,))) for key, state in model.states.items() if state["phase"] == "idle"}


def end_of(model, call):
    """Its last state that still has the request and the trail."""
    return next(model.states[key] for key in reversed(call) if model.states[key]["phase"] != "idle")


def episodes_of(model):
    """Lists of calls from the initial state, which between them make every call of every idle state."""
    calls = calls_of(model)
    leading_to = {next(iter(calls)): []}
    for key in calls:
        # Calls that change nothing can share a world. Any other is the last to use its own.
        harmless = []
        for call in calls[key]:
            end = end_of(model, call)
            leading_to.setdefault(call[-1], [*leading_to[key], call])
            if call[-1] == key and "effect" not in end["trail"]:
                harmless.append(call)
            elif "yes" in end["trail"]:
                same = (each for each in calls[call[-1]] if end_of(model, each)["request"] == end["request"])
                again = next(each for each in same if end_of(model, each)["trail"][-1] in ("no", "deny"))
                yield [*leading_to[key], call, again]
            else:
                yield [*leading_to[key], call]
        yield [*leading_to[key], *harmless]


def test_the_real_gate_takes_every_transition_as_the_model_does(tlc, tmp_path):
    """An approved call is also made a second time, and answered a second time. Neither may run it again."""
    model = tlc("Gate")
    case, taken = case_of(model.states.values()), set()

    for episode in episodes_of(model):
        with opened(case, tmp_path) as gate:
            for call in episode:
                end = end_of(model, call)
                assert gate.play(end) == expected(end), [end_of(model, each) for each in episode]
                with pytest.raises(RuntimeError, match="no open question"):
                    gate.episode.resolve(True, "test")
                taken.update(pairwise(call))

    # TLC generates the initial state, and one state for each transition.
    assert (taken, len(taken) + 1) == (set(model.transitions), model.counts[0])
