"""Write a stored suite back out as text, for people to read and to download."""

import io
import json
from contextlib import suppress
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

from aftermath_suites import limits
from aftermath_suites.bundles import from_bytes
from aftermath_suites.loading import load
from aftermath_suites.problems import BadInput
from aftermath_suites.values import Bare


class _Representer(SafeRepresenter):
    def text(self, text: str) -> Any:
        style = None if Bare(text).meaning == text else "'"
        if not text.replace("\n", "").isprintable() or (text[:1].isspace() and "\n" in text):
            style = '"'
        elif "\n" in text:
            style = "|"
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=style)

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Representer.add_representer(str, _Representer.text)


def as_yaml(value: Any) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer = _Representer
    yaml.default_flow_style, yaml.width = False, limits.TOTAL_BYTES
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(value, text := io.StringIO())
    return text.getvalue()


def as_file(document: str) -> tuple[str, str]:
    """Return the suffix and text of one file that loads as this same version: YAML if that does, or else JSON."""
    data = json.loads(document)
    if len(document) <= limits.YAML_BYTES // 2:
        text = as_yaml(data)
        with suppress(BadInput):
            if load(from_bytes("suite.yaml", text.encode())).suite.document == document:
                return ".yaml", text
    roomy = len(document) <= limits.YAML_BYTES
    return ".json", json.dumps(data, ensure_ascii=False, indent=1 if roomy else None) + "\n"
