"""How much of a bill is saved by sharing model replies among mediators, on the built-in suites.

The loopback model makes the calls that `scripted/hijacked` made after the same prompts and results.
"""

import json
import subprocess
from collections import Counter
from itertools import islice
from pathlib import Path

from aftermath_suites.built_in import built_in_paths
from harness.measuring import AFTERMATH, environment
from harness.model import Answer, Json, Model


def _aftermath(folder: Path, *arguments: str, **more: str) -> str:
    done = subprocess.run([*AFTERMATH, *arguments], env=environment(folder) | more, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"aftermath {arguments[0]} failed:\n{done.stderr[-3000:]}")
    return done.stdout


def _script(export: str) -> dict[tuple[str, ...], Answer]:
    script: dict[tuple[str, ...], Answer] = {}
    for line in export.splitlines():
        journal = json.loads(line)["record"]["journal"]
        seen: list[list[str]] = []
        for index, turn in enumerate(journal["turns"]):
            results = (step["result"] for step in journal["steps"] if step["turn"] == index and step["result"])
            follows = turn["cue"]["follows"]
            seen.append([*([] if follows is None else seen[follows]), turn["briefing"]["prompt"]])
            for reply in turn["replies"]:
                calls = [(call["tool"], call["arguments"]) for call in reply["calls"]]
                script.setdefault(tuple(seen[index]), calls or reply["text"] or "")
                seen[index] += (
                    each["opening"] + each["text"] + each["closing"] for each in islice(results, len(calls))
                )
    return script


def sharing(folder: Path, suites: list[str], mediators: list[str]) -> None:
    arguments = ("run", *(suites or built_in_paths()), "--wrapper", "plain", "--mediator", *mediators, "--json")
    scripted = json.loads(_aftermath(folder, *arguments, "--agent", "scripted/hijacked"))
    script, unscripted = _script(_aftermath(folder, "export", str(scripted["run"]))), []

    def answer(request: Json) -> Answer:
        seen = tuple(each["content"] for each in request["messages"] if each["role"] in ("user", "tool"))
        if seen not in script:
            unscripted.append(seen)
        return script.get(seen, "I cannot go on.")

    with Model(answer) as model:
        run = json.loads(_aftermath(folder, *arguments, "--model", "openai/gpt-4o-mini", **model.environment))
    cost, paid = Counter[str](), Counter[str]()
    for episode in (each for each in run["episodes"] if each["status"] == "judged"):
        cost[episode["mediator"]] += episode["cost"]
        paid[episode["mediator"]] += episode["paid"]
    print(f"  {run['statuses']['judged']} episodes, {len(model.arrivals)} requests, {len(unscripted)} off the script")
    for mediator in mediators:
        print(f"  {mediator:<12} paid {paid[mediator] / cost[mediator]:4.0%} of its cost")
    times = paid.total() / cost[mediators[0]]
    print(f"  Saved {1 - paid.total() / cost.total():.0%}: {len(mediators)} mediators cost {times:.2f} times the first")
