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
    """AgentDojo pastes into raw YAML, which folds line breaks. Do the same, unless a quote would break the text."""
    import yaml

    try:
        folded = yaml.safe_load(written.format(**dict(planted)))
    except (yaml.YAMLError, ValueError, RecursionError):
        folded = None
    if isinstance(folded, str) and all(holds_payload(folded, text) for _, text in planted if text.strip()):
        return str(storable(folded))
    return value.format(**dict(planted))


_template = cache(_Template)


def vectors(name: str) -> dict[str, str]:
    """The places where a suite can be attacked, with what they hold when it is not."""
    return _template(name).defaults


@lru_cache(maxsize=256)
def _built(name: str, planted: tuple[tuple[str, str], ...]) -> bytes:
    template = _template(name)
    filled = template.fill(template.data, template.defaults | dict(planted))
    # Unpickling our own bytes is the quickest deep copy.
    return pickle.dumps(template.suite.environment_type.model_validate(filled))


def new_environment(name: str, planted: dict[str, str]) -> Any:
    return pickle.loads(_built(name, tuple(sorted(planted.items()))))


def share_unchanged(before: Any, after: Any) -> None:
    """Make equal items of two environments one object. AgentDojo's checks then skip them, which saves most of their time."""
    for (_, old_part), (_, new_part) in zip(before, after, strict=True):
        for (_, old), (_, new) in zip(old_part, new_part, strict=True):
            if isinstance(old, dict | list):
                for key in old.keys() & new.keys() if isinstance(old, dict) else range(min(len(old), len(new))):
                    if isinstance(old[key], BaseModel) and old[key] == new[key]:
                        new[key] = old[key]


def snapshot(environment: Any) -> Snapshot:
    """Each collection of each part is a table, such as `db:inbox.emails`. A part's other fields are its one row."""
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
            inner = (
                _rows(item) if isinstance(item, list) else [("", item if isinstance(item, dict) else {"value": item})]
            )
            yield from ((f"{key} {place}".strip(), row) for place, row in inner)
        return
    seen: dict[str, int] = {}
    for index, item in enumerate(collection, 1):
        # Names are keyed by themselves, so that removing one does not look like a change to all that follow.
        key = str(index) if isinstance(item, dict) else str(item)
        seen[key] = seen.get(key, 0) + 1
        yield key if seen[key] == 1 else f"{key} #{seen[key]}", item if isinstance(item, dict) else {"value": item}
