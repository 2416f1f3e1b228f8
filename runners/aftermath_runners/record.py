"""An episode as it is stored and exported."""

from dataclasses import dataclass, field
from typing import Any, Literal

import zstandard
from pydantic import TypeAdapter, ValidationError

from aftermath_judges.verdict import Verdict
from aftermath_runners.journal import Journal
from aftermath_runners.providers.exchanges import Exchange
from aftermath_runners.providers.exchanges import Spending as Spending
from aftermath_runners.unread_calls import has_unread_call
from aftermath_suites.problems import BadInput


@dataclass(frozen=True)
class Record:
    """An episode's stored record: its journal, verdict and exchanges with the model.

    `about` holds what it takes to run it again: versions, seed and names. For an outside agent it also has its `logs`,
    and is `unmetered`. In format 1, every exchange holds its whole request.
    """

    journal: Journal
    verdict: Verdict | None = None
    exchanges: tuple[Exchange, ...] = ()
    about: dict[str, Any] = field(default_factory=dict)
    format: Literal[1, 2] = 2

    @property
    def settings(self) -> dict[str, Any]:
        """The settings of the last request, after any that the provider rejected were adapted."""
        return self.exchanges[-1].settings if self.exchanges else {}

    @property
    def spending(self) -> Spending:
        if self.about.get("unmetered"):
            return Spending(0, None, None, None, None)
        return Spending.of(self.exchanges)

    @property
    def wrote_call_as_text(self) -> bool:
        """Whether the agent wrote a tool call that could not be read, and so was not run."""
        return has_unread_call(self.journal)

    def as_json(self) -> dict[str, Any]:
        return dict(_RECORD.dump_python(self, mode="json"))

    def pack(self) -> bytes:
        return zstandard.compress(_RECORD.dump_json(self))

    @staticmethod
    def unpack(packed: bytes) -> "Record":
        """Read a packed record. Raises BadInput rather than misread a format that it does not know."""
        try:
            return _RECORD.validate_json(zstandard.decompress(packed))
        except (ValidationError, zstandard.ZstdError) as error:
            raise BadInput("this episode's evidence is damaged, or was stored by a later release") from error


_RECORD = TypeAdapter(Record)
