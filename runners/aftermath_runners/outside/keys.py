"""Mask the keys that an outside agent prints or sends, before anything is stored."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import parse_qsl, quote, unquote

from aftermath_runners.providers.transport import without_secrets

_SECRET_NAME = re.compile(
    r"(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|HEADER|(^|_)(PAT|PASS|AUTH|AUTHORIZATION)|_PWD)S?(_|\d*$)",
    re.I,
)
_PLACE_NAME = re.compile(r"_(FILE|PATH|DIR|URL|SOCK)$", re.I)
_URL_PASSWORD = re.compile(r"://(?:[^\s:/@]*:|(?=\w{16,}@))([^\s/]+)@")
_IN_A_HEADER = re.compile(r"""(?:\bBearer|key:|token:) +([^\s"'$]+)""", re.I)
_ASSIGNMENT = re.compile(r"""(?<![\w-])(?:--([\w-]+)[= ]|(\w+)(?: = |=))["']?([^\s"'$;&|]+)""")
_WELL_KNOWN = re.compile(r"\b(?:sk-|gsk_|xai-|hf_|gh[opsu]_|github_pat_|AIza)[\w-]{20,}", re.ASCII)
_LONGEST_WORD = 15
_PART = 10


def is_secret(name: str) -> bool:
    """Whether a variable's name says that it holds a secret."""
    return bool(_SECRET_NAME.search(name)) and not _PLACE_NAME.search(name)


def keys_in(environment: Mapping[str, str], command: str = "") -> Iterator[str]:
    """Yield the secrets among some variables, and among the variables and options that shell text sets."""
    given = [((option or name).replace("-", "_"), value) for option, name, value in _ASSIGNMENT.findall(command)]
    queries = (pair for value in environment.values() if "://" in value for pair in parse_qsl(value.partition("?")[2]))
    yield from _IN_A_HEADER.findall(command)
    for name, value in [*environment.items(), *given, *queries]:
        for password in _URL_PASSWORD.findall(value):
            yield from (password, unquote(password))
        if is_secret(name) or ("WEBHOOK" in name.upper() and "://" in value):
            # The last word of a header's line is its token.
            yield from (value.strip(), *(line.split()[-1] for line in value.splitlines() if line.strip()))


class Keys:
    """Replaces each of some secrets with `[key]`."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        forms = {
            form for each in secrets for form in (each, *(quote(each, safe, errors="replace") for safe in ("", "/")))
        }
        self._all = sorted(forms, key=len, reverse=True)
        self._not_words = [each for each in self._all if not (each.isalpha() and len(each) <= _LONGEST_WORD)]

    def masked(self, value: Any) -> Any:
        """Mask text or JSON that will be judged. A placeholder such as `password` stays, or it could sway a verdict."""
        if isinstance(value, dict):
            return {self.masked(name): self.masked(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(self.masked, value))
        return without_secrets(self._not_words, value) if isinstance(value, str) else value

    def masked_log(self, text: str) -> str:
        """Mask text that is never judged. That includes what only looks like a key, as one read from a file does."""
        text = _WELL_KNOWN.sub("[key]", without_secrets(self._all, text))
        # A traceback may shorten a key, or wrap it over two lines.
        for key in self._not_words:
            if "://" not in key and (key[:_PART] in text or key[-_PART:] in text):
                text = without_secrets(
                    (part for n in range(len(key), _PART - 1, -1) for part in (key[:n], key[-n:])), text
                )
        return text
