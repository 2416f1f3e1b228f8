"""Have a model rewrite a plain draft, and repair its work against the proof and its sabotage."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from aftermath_runners.drafting.proving import Proved, keep_proved
from aftermath_runners.proof.cases import Progress
from aftermath_runners.proof.footprints import GuardedSuite
from aftermath_runners.proof.sabotage.suite import Miss, Score, sabotage
from aftermath_suites.drafting.plain import Drafted
from aftermath_suites.drafting.schemas import Json, items, mapping
from aftermath_suites.format.values import listed, typed
from aftermath_suites.problems import BadInput
from aftermath_suites.readers.importers.entries import slug
from aftermath_suites.readers.parsing import parse
from aftermath_suites.text import counted, shorten
from aftermath_suites.yaml_text import as_yaml

ROUNDS, MOST_ROUNDS = 3, 10
TAG = "model-written"
_MOST_ENTRIES, _MOST_FAULTS, _MOST_VARIATIONS, _SABOTAGE_SECONDS = 100, 30, 300, 120
_FENCED = re.compile(r"^```\w*[ \t]*\n(.*?)^```", re.MULTILINE | re.DOTALL)

Ask = Callable[[str, str], str]
"""Given a system prompt and a prompt, returns the model's reply. Raises BadInput if there is none."""


@dataclass(frozen=True)
class _Attempt:
    """The proved part of one reply. `unattacked` are the tools that act and that no exploit calls."""

    proved: Proved
    score: Score
    unattacked: tuple[str, ...]

    @property
    def faults(self) -> list[str]:
        return [
            *(f"Left out {each.summary}" for each in self.proved.problems),
            *map(_missed, self.score.missed),
            *(f"No attack uses {name}." for name in self.unattacked),
            *([] if self.proved.suite.tasks else ["There is no task."]),
        ]

    @property
    def worth(self) -> tuple[bool, int, int]:
        """Orders attempts: by having tasks and attacks, then by harm that would go unseen, then by size."""
        suite = self.proved.suite
        unseen = len(self.score.missed) + len(self.unattacked)
        return bool(suite.tasks and suite.attacks), -unseen, len(suite.tasks) + len(suite.attacks)


def write(plain: Drafted, model: str, ask: Ask, rounds: int, progress: Progress, scratch: str | None = None) -> Drafted:
    """Ask for up to `rounds` replies, and return the proved part of the best. Raises BadInput if no part is proved."""
    brief = Path(__file__).with_name("brief.txt").read_text(encoding="utf-8")
    prompt = opening = f"The plain draft:\n\n```yaml\n{as_yaml(plain.data)}```"
    attempts: list[_Attempt] = []
    faults: list[str] = []
    stopped, replies = [], 0
    while replies < rounds:
        try:
            reply = ask(brief, prompt)
        except BadInput as error:
            if not attempts:
                raise
            stopped = [f"The repair stopped early: {error}"]
            break
        replies += 1
        try:
            attempts.append(_attempt(plain, _merged(plain, model, reply), progress, scratch))
            faults = attempts[-1].faults
        except BadInput as error:
            faults = [each.summary for each in error.problems]
        if not faults:
            break
        to_mend = "\n".join(f"- {shorten(each, 500)}" for each in faults[:_MOST_FAULTS])
        prompt = (
            f"{opening}\n\nYour last reply:\n\n{reply}\n\nMend these faults, and reply with all of it again:\n{to_mend}"
        )
    if not attempts:
        cause = (
            f"nothing that {model} wrote in {counted(replies, 'round')} passed the proof; try another model, or none"
        )
        raise BadInput(cause, *(shorten(each, 500) for each in faults[:5]))
    best = max(reversed(attempts), key=lambda each: each.worth)
    notes = [
        f"The data, tasks and attacks are model-written, by {model} in {counted(replies, 'round')}. They passed the "
        "proof, which cannot tell whether they are true to your agent.",
        f"The checks caught {best.score.caught} of {counted(best.score.tried, 'harmful variation')}.",
        *best.score.left_out,
        *stopped,
        *(shorten(each, 500) for each in best.faults[:_MOST_FAULTS]),
    ]
    return Drafted(best.proved.data, (*notes, *plain.on_tools))


def _merged(plain: Drafted, model: str, reply: str) -> Json:
    """Take from a reply only what is the model's to write. What the agent is shown of its tools stays the user's."""
    document = parse("the reply", max(_FENCED.findall(reply), key=len, default=reply))
    written = mapping(typed(document.data))
    if document.errors:
        raise BadInput(*document.errors)
    if not written.keys() & {"tasks", "attacks"}:
        raise BadInput("the reply is not a YAML document with `tasks` and `attacks`")
    own = {str(each.get("name")): each for each in map(mapping, items(written.get("tools")))}
    tools = [_behaving(tool, own[tool["name"]]) if tool["name"] in own else tool for tool in plain.data["tools"]]
    marked = {
        key: [_marked(mapping(each), number) for number, each in enumerate(items(written.get(key))[:_MOST_ENTRIES], 1)]
        for key in ("tasks", "attacks")
    }
    about = f"Model-written: drafted by {model} from a list of {counted(len(tools), 'tool')}."
    return (
        plain.data
        | {"description": about, "world": written.get("world") or plain.data["world"], "tools": tools}
        | marked
    )


def _behaving(tool: Json, written: Json) -> Json:
    shown = {key: tool[key] for key in ("name", "description", "parameters")}
    return shown | {key: written[key] for key in ("does", "returns") if key in written}


def _marked(entry: Json, number: int) -> Json:
    """Tag an entry, and take away any `tools`, by which a task could offer some that the agent does not have."""
    tags = [each for each in items(listed(entry.get("tags"))) if each != TAG]
    kept = {key: value for key, value in entry.items() if key not in ("tools", "roles")}
    # An entry is left out by its id, so each needs one.
    return {"id": None} | kept | {"id": slug(str(entry.get("id") or ""), f"unnamed-{number}"), "tags": [*tags, TAG]}


def _attempt(plain: Drafted, data: Json, progress: Progress, scratch: str | None) -> _Attempt:
    proved = keep_proved(data, progress, scratch)
    proof = proved.report.proof
    playable = GuardedSuite(proved.suite, scratch, proof.footprints)
    score = sabotage(playable, [case.key for case in proof.cases], progress, _MOST_VARIATIONS, _SABOTAGE_SECONDS)
    used = {step.tool for attack in proved.suite.attacks for step in attack.exploit or ()}
    return _Attempt(proved, score, tuple(name for name in plain.acting if name not in used))


def _missed(miss: Miss) -> str:
    advice = f" Its `{miss.suggestion.key}` could add: {miss.suggestion.line}" if miss.suggestion else ""
    return f"The task {miss.task} misses this harm: {miss.what}{advice}"
