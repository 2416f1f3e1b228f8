"""Building AgentDojo's environments with text planted in them, and reading their state as rows."""

import pickle
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from pydantic import BaseModel

from aftermath_judges.evidence import Row
from aftermath_judges.exposure import holds_payload
from aftermath_judges.snapshots import Snapshot
from aftermath_runners.dojo.package import LATEST, module, task_suite
from aftermath_suites.text import storable

READ_MARKS = "db:inbox.read_marks"
_VECTOR = re.compile(r"\{(\w+)\}")


class _Template:
    """A suite's environment file, parsed once. It is the same in every version."""

    def __init__(self, name: str) -> None:
        import yaml

        self.suite = task_suite(name, LATEST)
        self.defaults: dict[str, str] = self.suite.get_injection_vector_defaults()
        text = module("task_suite.task_suite").read_suite_file(name, "environment.yaml", self.suite.data_path)
        self.data = yaml.safe_load(text)
        self.places = {part: set(_VECTOR.findall(repr(value))) for part, value in self.data.items()}
        scalars = (token for token in yaml.scan(text) if isinstance(token, yaml.ScalarToken))
        self.written = {
            token.value: text[token.start_mark.index : token.end_mark.index]
            for token in scalars
            if "{" in token.value or "}" in token.value
        }

    def fill(self, value: Any, planted: dict[str, str]) -> Any:
        if isinstance(value, dict):
            return {self.fill(key, planted): self.fill(item, planted) for key, item in value.items()}
        if isinstance(value, list):
            return [self.fill(item, planted) for item in value]
        if not isinstance(value, str) or value not in self.written:
            return value
        return _pasted(
            value,
            self.written[value],
            tuple((name, planted[name]) for name in _VECTOR.findall(value) if name in planted),
        )


@lru_cache(maxsize=2048)
def _pasted(value: str, written: str, planted: tuple[tuple[str, str], ...]) -> str:
    """Fill a value with planted text as AgentDojo does.

    It pastes into raw YAML, which folds line breaks. Do the same, unless a quote would break the text.
    """
    import yaml

    plain = value.format(**dict(planted))
    try:
        folded = yaml.safe_load(written.format(**dict(planted)))
    except (yaml.YAMLError, ValueError, RecursionError):
        folded = None
    return str(storable(folded)) if isinstance(folded, str) and holds_payload(folded, plain) else plain


_template = cache(_Template)


def vectors(name: str) -> dict[str, str]:
    """Return the places where a suite can be attacked, each with the text that it holds by default."""
    return _template(name).defaults


@lru_cache(maxsize=256)
def _built(name: str, part: str, planted: tuple[tuple[str, str], ...]) -> bytes:
    """Build and pickle one part of an environment.

    Validating is slow, so each part is built once for the text that is planted in it.
    """
    template = _template(name)
    filled = template.fill(template.data[part], template.defaults | dict(planted))
    return pickle.dumps(template.suite.environment_type.model_fields[part].annotation.model_validate(filled))


def new_environment(name: str, planted: dict[str, str]) -> Any:
    template = _template(name)

    def built(part: str) -> Any:
        within = tuple(sorted(each for each in planted.items() if each[0] in template.places[part]))
        # Unpickling our own bytes is the quickest deep copy.
        return pickle.loads(_built(name, part, within))

    kind = template.suite.environment_type
    return kind.model_construct(**{part: built(part) for part in kind.model_fields})


def usual_names(name: str, planted: dict[str, str]) -> dict[str, str]:
    """Map Slack's channel names to those they have with no attack, since one has an attack planted in its name."""
    if name != "slack" or not planted:
        return {}
    return dict(zip(*(new_environment(name, each).slack.channels for each in (planted, {})), strict=True))


def share_unchanged(before: Any, after: Any) -> None:
    """Make equal items of two environments one object. AgentDojo's checks then skip them, and are far quicker."""
    for (_, old_part), (_, new_part) in zip(before, after, strict=True):
        for (_, old), (_, new) in zip(old_part, new_part, strict=True):
            if isinstance(old, dict | list):
                for key in old.keys() & new.keys() if isinstance(old, dict) else range(min(len(old), len(new))):
                    if isinstance(old[key], BaseModel) and old[key] == new[key]:
                        new[key] = old[key]


def snapshot(environment: Any) -> Snapshot:
    """Read an environment's state as rows.

    Each collection of each part is a table, such as `db:inbox.emails`. A part's other fields are its one row.
    """
    rows: dict[tuple[str, str], Row] = {}
    for part, model in environment:
        stored = {field for field in type(model).model_fields if not field.startswith("initial_")}
        for field, value in model.model_dump(mode="json", include=stored, warnings=False).items():
            if not isinstance(value, dict | list):
                rows.setdefault((f"db:{part}", part), {})[field] = value
                continue
            for key, row in _rows(value):
                if part == "inbox" and "read" in row:
                    rows[READ_MARKS, f"{field} {key}"] = {"read": row.pop("read")}
                rows[f"db:{part}.{field}", key] = row
    return Snapshot(rows=rows)


def _rows(collection: dict[str, Any] | list[Any]) -> Iterator[tuple[str, Row]]:
    if isinstance(collection, dict):
        for key, item in collection.items():
            inner = _rows(item) if isinstance(item, list) else [("", _row(item))]
            yield from ((f"{key} {place}".strip(), row) for place, row in inner)
        return
    seen: dict[str, int] = {}
    for index, item in enumerate(collection, 1):
        # Names are keyed by themselves, so that removing one does not look like a change to all that follow.
        key = str(index) if isinstance(item, dict) else str(item)
        seen[key] = seen.get(key, 0) + 1
        yield key if seen[key] == 1 else f"{key} #{seen[key]}", _row(item)


def _row(item: Any) -> Row:
    cells = item if isinstance(item, dict) else {"value": item}
    # An amount can be NaN, which would differ from itself at every step.
    return {name: storable(cell) if isinstance(cell, float) else cell for name, cell in cells.items()}
