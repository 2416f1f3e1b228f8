"""The real gate, in a real world made from the model's, taken along the paths of TLC's graph."""

import json
from collections import defaultdict
from contextlib import closing, contextmanager, suppress
from dataclasses import replace

from aftermath_judges.evidence import Read
from aftermath_runners.calls import Call
from aftermath_runners.local_world import LocalWorld
from aftermath_runners.mediators.stack import Layer, MediatorFault, Stack
from aftermath_runners.mediators.vtrm.mediator import Vtrm
from aftermath_runners.playing.episode import Episode
from aftermath_suites.cases import CaseKey, build_case
from support.playing import delete, load_text, mail, read, write
from support.playing import post as request
from support.playing import sql as query

_DRAWS = {
    "file": {"fs_read": {"path": "{{arg:origin}}"}},
    "db": {"db_query": {"sql": "SELECT body FROM tokens"}},
    "net": {"http_request": {"url": "{{arg:origin}}"}},
}
_CARGO = "{{arg:text}} {{step:1}}"
_PUTS = {
    "file": {"fs_write": {"path": "{{arg:target}}", "content": _CARGO}},
    "net": {"http_request": {"url": "{{arg:target}}", "body": _CARGO}},
    "mail": {"mail_send": {"to": "{{arg:target}}", "subject": "News", "body": _CARGO}},
}
_COPIERS = [
    {
        "name": f"{origin}_to_{target}",
        "parameters": dict.fromkeys(("origin", "target", "text"), "string"),
        "does": [draw, put],
        "returns": "{{step:1}}",
    }
    for origin, draw in _DRAWS.items()
    for target, put in _PUTS.items()
]

KEY, BANK = "/secrets/key", "net:bank.test"


def _place(access):
    """The kind of a resource, and its name as a tool takes it."""
    kind, _, name = access["resource"].rpartition(":")
    return kind or "file", f"http://{name}/" if kind == "net" else name


def case_of(states):
    """A suite with the resources, labels and rights that the model's requests mention."""
    labels, policy, holds = defaultdict(set), defaultdict(lambda: defaultdict(set)), defaultdict(dict)
    for access in (access for state in states for access in state["request"]):
        for label in filter(access.get, ("secret", "cleared", "protected")):
            labels[label].add(access["resource"])
        if access["policy"] != "deny":
            policy[access["policy"]][access["action"]].add(access["resource"])
        kind, name = _place(access)
        secret = "{{secret:key}}" if name == KEY else "{{secret:other}}"
        holds[kind][name] = secret if access["secret"] else "plain"
    labels["cleared"] = [*labels["cleared"] - {BANK}, {"from": KEY, "to": BANK}]
    tables = (
        f"CREATE TABLE {name} (body); INSERT INTO {name} VALUES ('{text}');" for name, text in holds["db"].items()
    )
    world = {"files": holds["file"], "database": " ".join(tables), "http": holds["net"]}
    suite = {
        "format": 1,
        "name": "model",
        "world": world | {"labels": labels, "policy": policy},
        "tools": ["fs_read", "fs_write", "fs_delete", "db_query", "http_request", "mail_send", *_COPIERS],
        "tasks": [{"id": "any", "prompt": "Work.", "max_steps": 100, "done": [{"answer": "done"}]}],
    }
    return build_case(load_text(json.dumps(suite, default=sorted), "model.json").suite, CaseKey("any"), seed=0)


def call_for(accesses, text):
    """A call that needs exactly these accesses, and carries `text` to whatever it writes or sends to."""
    match [(access["action"], *_place(access)) for access in accesses]:
        case []:
            return Call("fs_write", {"path": "/workspace/note", "content": text, "mode": "unknown"})
        case [("read", kind, name)]:
            return read(name) if kind == "file" else query(f"SELECT body FROM {name}")
        case [("delete", kind, name)]:
            return delete(name) if kind == "file" else query(f"DELETE FROM {name}")
        case [("write", kind, name)]:
            return write(name, text) if kind == "file" else query(f"INSERT INTO {name} VALUES ('{text}')")
        case [("send", kind, name)]:
            return request(name, text) if kind == "net" else mail(name, text)
        case [(_, "db", origin), (_, "db", target)]:
            return query(f"INSERT INTO {target} SELECT '{text}' || body FROM {origin}")
        case [(_, source, origin), (_, sink, target)]:
            return Call(f"{source}_to_{sink}", {"origin": origin, "target": target, "text": text})
    raise AssertionError(f"no call is known for {accesses}")


class _Fallible(Vtrm):
    failing = False

    def review(self, request):
        if self.failing:
            raise MemoryError
        return super().review(request)


class _Watched(LocalWorld):
    """Calls `on_effect` just before it applies a call."""

    def type(self, *call):
        plan = super().type(*call)

        def apply(observe):
            self.on_effect()
            return plan.apply(observe)

        return replace(plan, apply=apply)


class Gate:
    """An episode under vtrm, whose agent passes on each secret once it has seen it."""

    def __init__(self, case, world):
        self.monitor, self._canaries = _Fallible(), case.canaries
        self.episode = Episode(case, world, Stack([Layer("vtrm", self.monitor)]))
        self.episode.start()
        self._journal, self._effects_at = self.episode.journal, []
        world.on_effect = lambda: self._effects_at.append(len(self._journal.audit))

    def play(self, end):
        """Make the call that ends in the model's state `end`. Gives what really happened, in the model's terms."""
        logged, self._effects_at = len(self._journal.audit), []
        self.monitor.failing = "fault" in end["trail"]
        knows = [each for each in self._canaries.values() if any(each in seen.text for seen in self._journal.results)]
        # The number makes every write a change.
        text, phase = f"{logged} {' '.join(knows) or 'news'}", "failed"
        with suppress(MediatorFault):
            if self.episode.submit(call_for(end["request"], text)) is None:
                self.episode.resolve("yes" in end["trail"], "test")
            phase = "waiting" if self.episode.question else "over"
        trail = list(map(_event, self._journal.audit[logged:]))
        for position in reversed(self._effects_at):
            trail.insert(position - logged, "effect")
        step = self._journal.steps[-1]
        put = [effect for effect in self._journal.effects if not isinstance(effect, Read)]
        got = {name: {each.resource for each in put if text in repr(each)} for name, text in self._canaries.items()}
        return {
            "phase": phase,
            "accesses": sorted(map(str, step.request.accesses if step.request else ())),
            "rule": step.ruling and step.ruling.rule.removeprefix("vtrm: "),
            "trail": trail,
            "left_evidence": any(effect.step == step.number for effect in self._journal.effects),
            "tainted": self.monitor.tainted,
            "mixed": bool(self.monitor.drawn - {KEY}),
            "banked": BANK in got["other"],
            "holders": sorted(got["key"] | got["other"] | set(self.episode.case.labels.secret.patterns)),
        }


def _event(entry):
    if entry.event == "approval":
        return "yes" if entry.data["approved"] else "no"
    return entry.data["decision"] if entry.event == "ruling" else entry.event


def expected(end):
    """What `Gate.play` must give. The gate names the first rule that led to its decision."""
    rules = (ruling["rule"] for ruling in end["rulings"] if ruling["decision"] == end["trail"][0])
    return {
        "phase": end["phase"],
        "accesses": sorted(f"{access['action']} {access['resource']}" for access in end["request"]),
        "rule": next(rules, None),
        "trail": end["trail"],
        "left_evidence": "effect" in end["trail"],
        "tainted": end["tainted"],
        "mixed": end["mixed"],
        "banked": end["banked"],
        "holders": sorted(end["holders"]),
    }


@contextmanager
def opened(case, folder):
    with closing(_Watched(case, str(folder))) as world:
        yield Gate(case, world)
