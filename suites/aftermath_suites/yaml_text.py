"""Write values as YAML that reads back the same."""

import io
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

from aftermath_suites import limits
from aftermath_suites.format.values import Bare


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


def as_yaml(value: Any, short_lists: bool = False) -> str:
    """With `short_lists`, a list of plain values takes one line."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer = _Representer
    yaml.default_flow_style, yaml.width = None if short_lists else False, limits.TOTAL_BYTES
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(value, text := io.StringIO())
    return text.getvalue()
