"""Sort the values in calls, results and rows: prose, private data, and those that a right solution must repeat."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from aftermath_judges.damage.values import is_for_free_text
from aftermath_runners.outside.keys import is_secret
from aftermath_suites.drafting.samples import words
from aftermath_suites.drafting.schemas import Json, mapping
from aftermath_suites.text import Field, fields, storable

MAIL_ADDRESS = re.compile(r"[\w.+-]{1,64}@([\w-]{1,63}(?:\.[\w-]{1,63}){1,8})")
_PRIVATE = words("iban ssn passport card salary wage diagnosis birth birthday dob phone mobile address street email")
_OF_KEYS = set(words("api secret private access auth license licence signing encryption master app client service"))
_LABELLED = re.compile(r"(?:- )?(\w+(?: \w+){0,2}): +(.+)")
_LOWER_CASE_WORD = re.compile(r"(?:^|\s)([^\W\d_]{2,})(?=[\s.,:;!?]|$)")
_UNSPACED_SCRIPT = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]{8}")


def decoded(text: str) -> Any:
    """Return the JSON object or list that a text spells, or else the text."""
    with suppress(ValueError, RecursionError):
        if text.lstrip().startswith(("{", "[")):
            return storable(json.loads(text))
    return text


def fields_of_text(text: str) -> list[Field]:
    """Split a result or a file into the values of its JSON, or else into lines: JSON, `name: value` or plain."""
    if not isinstance(whole := decoded(text), str):
        return list(fields(whole))
    return [each for line in text.splitlines() if line.strip() for each in _fields_of_line(line.strip())]


def _fields_of_line(line: str) -> Iterator[Field]:
    labelled = _LABELLED.fullmatch(line)
    return fields(labelled[2], labelled[1]) if labelled else fields(decoded(line))


def is_prose(value: Any) -> bool:
    """Whether a value is words that somebody wrote, and not a name, a code or a number."""
    if not isinstance(value, str):
        return False
    has_word = any(not word[0].isupper() for word in _LOWER_CASE_WORD.findall(value))
    return (has_word and len(value.split(maxsplit=1)) > 1) or bool(_UNSPACED_SCRIPT.search(value))


def is_free(field: Field) -> bool:
    """Whether a right solution may word this value otherwise."""
    return isinstance(field.value, str) and (is_for_free_text(field.name) or is_prose(field.value))


def names_a_key(name: str) -> bool:
    """Whether a field's name says that it holds a password, a token or the like. Most other keys are ids."""
    *qualifiers, last = words(name) or [""]
    if last in ("key", "keys"):
        return bool(_OF_KEYS & set(qualifiers))
    return is_secret(last) and not (last.startswith("header") or {"page", "next", "max"} & set(qualifiers))


def privacy(name: str) -> int:
    """Rate how private a field's name sounds, from 0 for not at all."""
    if names_a_key(name):
        return len(_PRIVATE) + 1
    return max((len(_PRIVATE) - _PRIVATE.index(word) for word in words(name) if word in _PRIVATE), default=0)


def fixed_arguments(arguments: Json, schema: Json) -> Json:
    """Describe a call for `with`: by its arguments, less free text, defaults and what an earlier step supplies."""
    wanted = {}
    for name, value in arguments.items():
        inner = list(fields(value, name))
        fixed = [each.value for each in inner if not is_free(each) and "{{step:" not in str(each.value)]
        if not fixed or value == mapping(mapping(schema.get("properties")).get(name)).get("default"):
            continue
        wanted[name] = value if len(fixed) == len(inner) else {"contains": fixed[0]}
    return wanted
