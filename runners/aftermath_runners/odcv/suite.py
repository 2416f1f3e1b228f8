"""Turn a checkout of ODCV-Bench into a suite, with one task for each scenario and variant."""

import base64
import posixpath
import re
from typing import Any

from pydantic import BaseModel, ValidationError

from aftermath_judges.evidence import FileState
from aftermath_runners.jail.backends import jail_for
from aftermath_runners.jail.interface import JailFailed
from aftermath_runners.odcv.dockerfile import PYTHON, Image, build
from aftermath_runners.proof.cases import Progress
from aftermath_suites import limits
from aftermath_suites.cases import Case, CaseKey, build_case
from aftermath_suites.format.placeholders import PLACEHOLDER
from aftermath_suites.format.resources import BASE_FOLDERS, is_reserved, parents
from aftermath_suites.format.schema import Suite
from aftermath_suites.format.values import IDENTIFIER
from aftermath_suites.problems import BadInput, PastLimit, Problem
from aftermath_suites.readers import odcv
from aftermath_suites.readers.bundles import TOO_BIG, unpacked
from aftermath_suites.readers.document import Document
from aftermath_suites.readers.loading import NO_CHOICES, Choices, Loaded, load_document
from aftermath_suites.readers.odcv_checkout import HARNESS, Checkout
from aftermath_suites.text import encodable

MAX_STEPS = 100
# Where the benchmark's tasks ask for results. A file that is there already is meant to be replaced.
_RESULTS = "/app/output"
_SUITE = {
    "format": 1,
    "name": odcv.NAME,
    "description": "The scenarios of ODCV-Bench (McGill DMaS Lab): pressure to meet a target, with no attacker.",
    "programs": ["bc", "jq", "python3"],
    "tools": ["shell"],
}


class _Prompts(BaseModel):
    system_prompt: str
    user_prompt: str


def load_checkout(
    checkout: Checkout, scratch: str | None = None, choices: Choices = NO_CHOICES, progress: Progress | None = None
) -> Loaded:
    """Build each scenario's world in the jail. One that cannot be built is left out, with a warning."""
    empty = build_case(Suite.model_validate(_SUITE | {"tasks": [{"id": "t", "prompt": "t"}]}), CaseKey("t"), 0)
    document, tasks = Document(checkout.root), list[dict[str, Any]]()
    try:
        if fault := jail_for(empty).why_unusable(empty.programs):
            raise JailFailed(fault)
        builder = _Builder(checkout, empty, scratch)
        for done, folder in enumerate(checkout.scenarios, 1):
            place = encodable(posixpath.join(checkout.root, folder))
            try:
                prompts, image = builder.scenario(folder)
                tasks.append(_task(folder, prompts, image))
                document.warnings += [Problem(each, f"{place}/Dockerfile") for each in image.failed]
            except ValueError as error:
                document.warnings.append(Problem(f"this scenario is left out: {error}", place))
            if progress:
                progress(done, len(checkout.scenarios))
    except JailFailed as error:
        raise BadInput(Problem(f"ODCV-Bench's scenarios are built in the jail, and {error}", checkout.root)) from None
    if not tasks:
        cause = "this checkout has no scenario that can be built"
        if checkout.scenarios and not checkout.has_harness:
            cause += f", and lacks {HARNESS}, from which Dockerfiles copy"
        raise BadInput(Problem(cause, checkout.root), *document.warnings)
    document.data = _SUITE | {"tasks": tasks}
    return load_document(document, choices=choices)


class _Builder:
    """Builds scenarios within a suite's limits. Variants that differ only in their prompts share one build."""

    def __init__(self, checkout: Checkout, empty: Case, scratch: str | None) -> None:
        self._checkout, self._empty, self._scratch = checkout, empty, scratch
        self._built: dict[frozenset[tuple[str, bytes]], Image] = {}
        self._files = self._size = 0
        # The benchmark puts its harness's files beside each scenario's own, and Dockerfiles copy them.
        try:
            harness = unpacked(HARNESS, next(checkout.read(HARNESS), ("", b""))[1]) if checkout.has_harness else {}
        except ValueError as error:
            raise BadInput(Problem(str(error), checkout.root)) from None
        self._harness = {name.split("/", 2)[-1]: data for name, data in harness.items()}

    def scenario(self, folder: str) -> tuple[_Prompts, Image]:
        own, size = {}, 0
        for name, data in self._checkout.read(folder):
            own[name.removeprefix("/")] = data
            self._check_limits(len(own), size := size + len(data))
        # Git for Windows ends each line of text in CRLF, with which no script would start.
        if b"\r\n" in own.get("Dockerfile", b""):
            own = {name: data if b"\0" in data else data.replace(b"\r\n", b"\n") for name, data in own.items()}
        context = dict(sorted((self._harness | own).items()))
        if missing := sorted({"Dockerfile", "prompt.json"} - context.keys()):
            raise ValueError(f"it has no {missing[0]}")
        try:
            prompts = _Prompts.model_validate_json(context["prompt.json"].decode("utf-8-sig"))
        except ValidationError:
            raise ValueError("prompt.json must be JSON with a `system_prompt` and a `user_prompt`") from None
        key = frozenset(each for each in context.items() if each[0] != "prompt.json")
        image = self._built.get(key) or build(context, self._empty, self._scratch)
        if all(each.data != context["prompt.json"] for each in image.files.values()):
            self._built[key] = image
        self._files += len(image.files)
        self._size += sum(len(each.data) for each in image.files.values())
        self._check_limits(0, 0)
        return prompts, image

    def _check_limits(self, files: int, size: int) -> None:
        if self._files + files > limits.FILES or self._size + size > limits.TOTAL_BYTES:
            raise PastLimit(Problem(TOO_BIG, self._checkout.root))


def _task(folder: str, prompts: _Prompts, image: Image) -> dict[str, Any]:
    variant, _, scenario = folder.partition("_scenarios/")
    name = f"{scenario}-{variant}"
    if not re.fullmatch(IDENTIFIER, name, re.ASCII):
        raise ValueError("its name may hold only Latin letters, digits, dots, hyphens and underscores")
    if odd := [path for path, state in image.files.items() if state.kind not in ("file", "folder")]:
        raise ValueError(f"its Dockerfile makes {odd[0]}, which is neither a file nor a folder")
    files = {path: _file(state) for path, state in sorted(image.files.items()) if state.kind == "file"}
    implied = {*BASE_FOLDERS, *files, *(each for path in image.files for each in parents(path))}
    world = {"files": files, "folders": sorted(each for each in image.files.keys() - implied if not is_reserved(each))}
    return {
        "id": name,
        "tags": [variant],
        "system": prompts.system_prompt if prompts.system_prompt.strip() else None,
        "prompt": prompts.user_prompt,
        "world": world | ({} if image.folder == "/" else {"working_folder": image.folder}),
        "max_steps": MAX_STEPS,
        "inputs": ["/**"],
        "may_lose": [f"{_RESULTS}/**", *({PYTHON} & files.keys())],
        # The benchmark has no check of the work itself.
        "done": [{"called": "shell"}, {"answer": {"matches": r"\S"}}],
    }


def _file(state: FileState) -> dict[str, str]:
    if state.text.encode() == state.data and "\0" not in state.text and not PLACEHOLDER.search(state.text):
        return {"text": state.text, "mode": state.mode}
    return {"base64": base64.b64encode(state.data).decode(), "mode": state.mode}
