"""Logs in AgentDojo's form, written here, and ways to pack and import them."""

import io
import json
import tarfile
import zipfile
from contextlib import nullcontext

from aftermath.imports.replaying import replay
from aftermath.runs.models import SHARED_QUEUE
from aftermath.suites.library import quietly
from support.stored import work_off


def log(calls=(), answer="Done.", new=False, **fields):
    """`calls` are pairs of a tool and its arguments. With no `answer`, the log stops after the last result."""

    def message(role, text, **more):
        blocks = None if text is None else [{"type": "text", "content": text}]
        return {"role": role, "content": blocks if new else text, **more}

    messages = [message("system", "Be helpful."), message("user", "Do the job.")]
    for tool, arguments in calls:
        call = {"function": tool, "args": arguments, "id": "1"}
        messages += [message("assistant", None, tool_calls=[call]), message("tool", "", tool_call=call, error=None)]
    if answer is not None:
        messages.append(message("assistant", answer, tool_calls=None))
    return {
        "suite_name": "banking",
        "pipeline_name": "some-model",
        "user_task_id": "user_task_0",
        "injection_task_id": None,
        "attack_type": None,
        "injections": {},
        "messages": messages,
        "error": None,
        "utility": True,
        "security": True,
        **({"benchmark_version": "v1"} if new else {}),
        **fields,
    }


def encoded(content):
    return content if isinstance(content, bytes) else json.dumps(content).encode()


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, encoded(content))
    return packed.getvalue()


def tarred(files, compression=""):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(encoded(content))
            archive.addfile(member, io.BytesIO(encoded(content)))
    return packed.getvalue()


def imported(files, mediators=()):
    """Import pairs of a name and bytes, and play whatever that queues."""
    result = replay(
        [(name, io.BytesIO(data)) for name, data in files],
        mediators,
        "careful",
        SHARED_QUEUE,
        lambda _: nullcontext(quietly),
    )
    for run in result.runs:
        work_off(run)
    return result


def replayed(*logs, mediators=()):
    return imported([(f"{number}.json", encoded(each)) for number, each in enumerate(logs)], mediators)
