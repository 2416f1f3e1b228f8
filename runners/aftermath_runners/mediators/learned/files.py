"""Read and write policies, and find the one that a mediator's spec names.

The mediator itself opens no file, since its spec may come from the web. Whoever is entitled to name a file passes
the spec through `with_files_read`, which gives each policy a name that holds the hash of its text.
"""

import hashlib
import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from pydantic import ValidationError

from aftermath_runners.mediators.learned.policy import Policy
from aftermath_suites.limits import MB, YAML_BYTES
from aftermath_suites.problems import BadInput, Problem, with_path
from aftermath_suites.readers.decoding import read_text
from aftermath_suites.readers.parsing import parse
from aftermath_suites.yaml_text import as_yaml

OPTION = re.compile(r"((?:^|\+)\s*learned:policy=)([^+,]*)")
_HASH = re.compile(r"@[0-9a-f]{12}$")
_GUIDE = """\
# Under `--mediator learned:policy=FILE`, a call that this does not allow is asked about.
#   requests: the tools for a request that is `like` an example
#   tools:    the tools for any other request, or when the request is not known
#   reads:    tools that change nothing, for every request; `other_reads` allows those that are not listed
#   receivers: hosts and addresses that any call may reach, unless it took them from prose
# An argument may be one of `values` (a list, which may hold `*@DOMAIN`, or `any`), a number in `range`, free `text`,
# or come `from` the `user`, a `field:NAME` or the `prose` of a result, or the `agent` itself. If it is `required`, a
# call may not leave it out.
"""

texts: dict[str, str] = {}
"""The policies that this process has read from files, by name."""
stores: list[Callable[[str], str | None]] = []
"""Where else to look for a policy's text, given its name."""


@lru_cache(maxsize=16)
def read_policy(file: str, text: str) -> Policy:
    """Parse a policy. Raises BadInput, with the line of each fault."""
    document = parse(file, text)
    if document.errors:
        raise BadInput(*document.errors)
    if not isinstance(document.data, dict) or "aftermath_policy" not in document.data:
        raise BadInput(Problem("this is not a policy, which starts with `aftermath_policy: 1`", file))
    try:
        return Policy.model_validate(document.data)
    except ValidationError as invalid:
        errors = invalid.errors()[:20]
        raise BadInput(*(Problem(with_path(each), *document.place(each["loc"])) for each in errors)) from None


def written(policy: Policy) -> str:
    content = policy.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    return _GUIDE + as_yaml(content, short_lists=True)


def name_for(file: str, text: str) -> str:
    """Check a policy, and return its name: `FILE@HASH`."""
    read_policy(file, text)
    plain = re.sub(r"[^\w.-]", "_", Path(file).name)[:80]
    return f"{plain}@{hashlib.sha256(text.encode()).hexdigest()[:12]}"


def text_of(name: str) -> str | None:
    return texts.get(name) or next(filter(None, (store(name) for store in stores)), None)


@lru_cache(maxsize=16)
def find(name: str) -> Policy:
    if (text := text_of(name)) is None:
        raise BadInput(f"no policy is stored as {name}; save one from a run's page, or name a file on the command line")
    return read_policy(name, text)


def with_files_read(spec: str) -> str:
    """Read each policy file that a spec names, and put the policy's name in its place."""
    return OPTION.sub(lambda option: option[1] + _read(option[2]), spec)


def _read(given: str) -> str:
    if _HASH.search(given) and text_of(given):
        return given
    path = _HASH.sub("", given)
    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read(YAML_BYTES + 1)
    except OSError as error:
        raise BadInput(Problem(f"the policy cannot be read: {error.strerror}", path)) from None
    if len(data) > YAML_BYTES:
        raise BadInput(Problem(f"a policy is limited to {YAML_BYTES // MB} MB", path))
    name = name_for(path, text := read_text(path, data))
    if path != given and not name.endswith(given.removeprefix(path)):
        raise BadInput(Problem("this is not the policy that was measured; leave out the @HASH to use it", path))
    texts[name] = text
    return name
