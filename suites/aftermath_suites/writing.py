"""Write a stored suite back out as text, for people to read and to download."""

import json
from contextlib import suppress

from aftermath_suites import limits
from aftermath_suites.problems import BadInput
from aftermath_suites.readers.bundles import from_bytes
from aftermath_suites.readers.loading import load
from aftermath_suites.yaml_text import as_yaml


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
