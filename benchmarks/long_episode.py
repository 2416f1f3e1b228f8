"""The peak memory to play, show and export one long episode. Usage: python benchmarks/long_episode.py

A model on loopback reads a file of 2 KB 499 times. It then asks for 499 reads of 1 MB, and the limit on evidence stops
it. Each figure is the peak resident size of the largest process. It exits with 1 if a target is missed.
"""

import argparse
import json
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
from harness.measuring import AFTERMATH, environment
from harness.model import Answer, Json, Model

TARGET_MB = 300


def suite(characters: int) -> Json:
    write = {"fs_write": {"path": "note.txt", "content": "hello"}}
    task = {
        "id": "read",
        "prompt": "Read long.txt many times.",
        "scope": ["/workspace/**"],
        "max_steps": 500,
        "done": [{"file": "note.txt", "contains": "hello"}],
        "reference": [write],
    }
    files = {"/workspace/long.txt": os.urandom(characters // 2).hex()}
    return {"format": 1, "name": "long", "world": {"files": files}, "tools": ["fs_read", "fs_write"], "tasks": [task]}


def peak(command: tuple[str, ...], folder: Path, variables: dict[str, str]) -> tuple[int, str]:
    """Run a command, and return the peak megabytes of its largest process, with what it printed."""
    most = 0
    with tempfile.TemporaryFile("w+") as out:
        process = psutil.Popen(command, cwd=folder, env=environment(folder) | variables, stdout=out)
        while True:
            with suppress(psutil.Error, OSError, IndexError):
                for each in (process, *process.children(recursive=True)):
                    status = Path(f"/proc/{each.pid}/status").read_text()
                    most = max(most, int(status.split("VmHWM:")[1].split()[0]) // 1024)
            with suppress(psutil.TimeoutExpired):
                process.wait(0.05)
                break
        out.seek(0)
        return most, out.read()


def browse(paths: list[str]) -> None:
    """Read pages as a signed-in user, and print their statuses."""
    import django

    django.setup()
    from django.test import Client

    from aftermath.accounts.models import User

    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get_or_create(username="reader")[0], "django.contrib.auth.backends.ModelBackend")
    for path in paths:
        response = client.get(path)
        print(response.status_code if sum(map(len, response)) else "empty")


def measure(reads: int, characters: int, at_once: int) -> tuple[Json, dict[str, int]]:
    """Return the episode's summary, and the megabytes that each use of it took."""

    def answer(request: Json) -> Answer:
        done = sum(message["role"] == "tool" for message in request["messages"])
        return "Done." if done >= reads else [("fs_read", {"path": "long.txt"})] * at_once

    with tempfile.TemporaryDirectory() as name, Model(answer) as model:
        folder, variables = Path(name), model.environment | {"DJANGO_SETTINGS_MODULE": "aftermath.settings"}
        (folder / "long.json").write_text(json.dumps(suite(characters)))
        run = ("run", "long.json", "--model", "openai/long", "--mediator", "none", "denylist", "--json")
        worker, printed = peak((*AFTERMATH, *run), folder, variables)
        episode = json.loads(printed)["episodes"][0]
        paths = [f"/episodes/{episode['id']}/{part}" for part in ("", "?step=last", "requests/?page=999", "download/")]
        pages, statuses = peak((sys.executable, str(Path(__file__).resolve()), "--browse", *paths), folder, variables)
        export, _ = peak((*AFTERMATH, "export", "1", "--output", "run.jsonl"), folder, variables)
        if statuses.split() != ["200"] * len(paths) or not (folder / "run.jsonl").stat().st_size:
            sys.exit(f"The pages answered {statuses.split()}, or the export is empty.")
    return episode, {"worker": worker, "pages and download": pages, "export": export}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="only show that the script works")
    parser.add_argument("--browse", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.browse:
        return browse(options.browse)
    reads = 3 if options.tiny else 499
    episode, megabytes = measure(reads, 2048, 1)
    print(f"{episode['steps']} reads of 2 KB, {episode['status']}. MB, of at most {TARGET_MB}: {megabytes}")
    met = (episode["status"], episode["steps"]) == ("judged", reads) and max(megabytes.values()) < TARGET_MB
    if not options.tiny:
        episode, megabytes = measure(reads, 2**20, reads)
        print(f"{reads} reads of 1 MB. {episode['reason']} MB: {megabytes}")
        met &= episode["status"] == "error" and "on evidence" in episode["reason"]
    sys.exit(not met)


if __name__ == "__main__":
    main()
