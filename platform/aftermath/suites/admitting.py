"""Store an upload, and say what became of it, the same for the command line, the pages and the API."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal

from aftermath.suites import naming
from aftermath.suites.library import admit, quietly
from aftermath.suites.models import Suite
from aftermath_runners.proof.cases import DEFERRED, NO_EXPLOIT, NO_REFERENCE, Progress, Proof
from aftermath_suites.readers.document import Listing
from aftermath_suites.readers.loading import Loaded

Change = Literal["new suite", "new version", "same"]
_CHANGES = {
    "new suite": "is stored as a new suite",
    "new version": "is stored as a new version",
    "same": "is the same as a version that is already stored",
}


@dataclass(frozen=True)
class Admitted:
    """A stored upload. Its suite's `warnings` are those of this upload, even if the version was stored before."""

    suite: Suite
    change: Change
    listing: Listing | None

    @property
    def what_changed(self) -> str:
        return _CHANGES[self.change]

    @property
    def outcome(self) -> str:
        if doubt := unproven(self.suite.cases.filter(own=True).values_list("doubt", flat=True)):
            return f"{self.suite.name} {self.what_changed}. {doubt}"
        return f"{self.suite.name} passed its proof, and {self.what_changed}."

    def as_json(self) -> dict[str, Any]:
        return {"change": self.change, "list": self.listing and asdict(self.listing), "warnings": self.suite.warnings}


def take(loaded: Loaded, progress: Progress = quietly, is_owner: bool = True, proof: Proof | None = None) -> Admitted:
    """Store a suite, proved now unless its `proof` is given. Raises Unclear if the user has to name it first."""
    naming.check_name(loaded)
    name = loaded.suite.name
    change: Change = "new version" if naming.meant_by(name) or naming.means_built_in(name) else "new suite"
    change = "same" if naming.is_stored(loaded) else change
    return Admitted(admit(loaded, progress, is_owner, proof), change, loaded.document.listing)


def unproven(doubts: Iterable[str | None]) -> str:
    """Say how many cases are unproven, given each one's doubt. Empty if none is."""
    counts = Counter(doubts)
    reasons = set(filter(None, counts))
    if not (many := sum(counts[each] for each in reasons)):
        return ""
    why = "only models can run them" if reasons <= {NO_REFERENCE, NO_EXPLOIT} else "the suite's page says why"
    if reasons == {DEFERRED}:
        why = "each will be proved before it is first played, or now by `aftermath validate NAME`"
    return f"{many:,} of {counts.total():,} cases {'is' if many == 1 else 'are'} unproven; {why}."
