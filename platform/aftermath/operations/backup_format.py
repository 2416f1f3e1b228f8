"""The backup file format, which is the same for every database: JSON Lines, compressed with gzip.

A header comes first. Each table is then a heading, followed by its rows as arrays. The last line counts the rows.
"""

import base64
import gzip
import json
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

from django.conf import settings
from django.db.migrations.state import ProjectState
from django.db.models import Field, Model
from django.utils.crypto import salted_hmac
from pydantic import BaseModel, ValidationError

from aftermath_suites.problems import BadInput

FORMAT = 1
KIND = "aftermath backup"
_LONGEST_HEADER = 2**20


class Header(BaseModel, frozen=True):
    """The first line of a backup.

    `migrations` say what the tables looked like. `key` tells secret keys apart, and does not reveal one.
    """

    kind: str = KIND
    format: int = FORMAT
    version: str
    created: str
    key: str
    migrations: list[tuple[str, str]]


class Heading(BaseModel, frozen=True):
    table: str
    columns: list[str]


class End(BaseModel, frozen=True):
    rows: int


Line = Heading | End | list[Any]


def key_fingerprint() -> str:
    return salted_hmac("aftermath.backup", "key", settings.SECRET_KEY, algorithm="sha256").hexdigest()[:16]


def tables_of(state: ProjectState) -> dict[str, type[Model]]:
    """Return every table that the migrations made, with those behind many-to-many fields."""
    models = state.apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if model._meta.managed and not model._meta.proxy}


def columns_of(model: type[Model]) -> "dict[str, Field[Any, Any]]":
    """Return a model's columns, without those that the database computes."""
    fields = model._meta.local_fields
    return {field.attname: field for field in fields if field.concrete and not getattr(field, "generated", False)}


def _spell(value: object) -> str:
    """Serialise a value as text that a field's `to_python` reads. Django's own encoder would drop microseconds."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def encode(line: Header | Line) -> bytes:
    return json.dumps(line.model_dump() if isinstance(line, BaseModel) else line, default=_spell).encode() + b"\n"


def damaged(cause: str) -> BadInput:
    return BadInput(f"the backup is damaged: {cause}")


def read(source: BinaryIO) -> tuple[Header, Iterator[Line]]:
    """Open a backup, and return its header and its lines.

    The checksum is tested only when the lines run out, so nothing may be kept before then.
    """
    packed = gzip.GzipFile(fileobj=source, mode="rb")
    try:
        first = json.loads(packed.readline(_LONGEST_HEADER))
    except (OSError, EOFError, zlib.error, ValueError, RecursionError):
        first = None
    if not isinstance(first, dict) or first.get("kind") != KIND:
        raise BadInput("this is not a backup that `aftermath backup` made")
    if first.get("format") != FORMAT:
        raise BadInput(f"the backup has format {first.get('format')!r}, which needs a later release of Aftermath")
    try:
        return Header.model_validate(first), _lines(packed)
    except ValidationError:
        raise damaged("its header cannot be read") from None


def _lines(packed: gzip.GzipFile) -> Iterator[Line]:
    try:
        for line in map(json.loads, packed):
            yield line if isinstance(line, list) else Heading(**line) if "table" in line else End(**line)
    except (OSError, EOFError, zlib.error) as error:
        raise damaged(str(error)) from None
    except (ValueError, TypeError, RecursionError):
        raise damaged("a line cannot be read") from None
