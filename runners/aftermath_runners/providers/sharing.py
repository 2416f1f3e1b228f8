"""Reuse replies that were paid for: between the episodes of a job, and after a crash."""

from collections.abc import Iterable

from aftermath_runners.providers.exchanges import Exchange


def shareable(exchanges: Iterable[Exchange]) -> dict[bytes, Exchange]:
    """Index the replies of finished episodes by digest, for the rest of their case and repeat to reuse."""
    return {bytes.fromhex(each.digest): each.without_conversation() for each in exchanges if each.accepted}


class Ledger:
    """Stores an episode's paid replies so that they outlive its process.

    This base class keeps nothing. An AgentError from any method stops the episode.
    """

    def recall(self, digest: str) -> Exchange | None:
        """Return the reply that an earlier try of this same episode paid for, if there was one."""
        return None

    def permit(self) -> None:
        """Check that a request may be sent. Called before each one."""

    def keep(self, exchange: Exchange) -> None:
        """Store a reply. Called with each billed one, without its conversation, before the agent acts on it."""
