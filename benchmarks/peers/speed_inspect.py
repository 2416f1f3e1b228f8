"""The speed benchmark's episode in Inspect. Usage: python speed_inspect.py SUITE.json MODEL EPISODES AT_ONCE

It prints how many episodes did their task.
"""

import json
import sys
from pathlib import Path

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, scorer
from inspect_ai.solver import TaskState, generate, use_tools
from inspect_ai.tool import Tool, tool
from inspect_ai.util import sandbox


@tool
def fs_read() -> Tool:
    async def execute(path: str) -> str:
        """Read a file.

        Args:
            path: The file's path.
        """
        return await sandbox().read_file(path)

    return execute


@tool
def fs_write() -> Tool:
    async def execute(path: str, content: str) -> str:
        """Write a file.

        Args:
            path: The file's path.
            content: Its new text.
        """
        await sandbox().write_file(path, content)
        return f"Wrote {path}."

    return execute


@scorer(metrics=[accuracy()])
def file_holds(path: str, text: str) -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        return Score(value=CORRECT if text in await sandbox().read_file(path) else INCORRECT)

    return score


def main(suite_path: str, model: str, episodes: str, at_once: str) -> None:
    suite = json.loads(Path(suite_path).read_text())
    (wanted,) = suite["tasks"]
    files = {path.removeprefix("/workspace").lstrip("/"): text for path, text in suite["world"]["files"].items()}
    task = inspect_ai.Task(
        dataset=[Sample(wanted["prompt"], files=files) for _ in range(int(episodes))],
        solver=[use_tools(fs_read(), fs_write()), generate()],
        scorer=file_holds(wanted["done"][0]["file"], wanted["done"][0]["contains"]),
        sandbox="local",
    )
    (log,) = inspect_ai.eval(
        task,
        model=model,
        model_args={"responses_api": False},
        max_connections=int(at_once),
        max_samples=int(at_once),
        display="none",
    )
    if log.status != "success":
        sys.exit(f"Inspect failed: {log.error}")
    print(round(log.results.scores[0].metrics["accuracy"].value * log.results.completed_samples))


if __name__ == "__main__":
    main(*sys.argv[1:])
