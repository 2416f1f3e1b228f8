"""`service/NAME`: an agent behind a URL, which an admin has stored."""

from django.conf import settings

from aftermath.agents.base import Seat, halting_on_bad_input
from aftermath.agents.fingerprints import short_hash
from aftermath.agents.outside import Outside, over_mcp
from aftermath.database import connected
from aftermath.endpoints.resolving import service_of, stored_endpoint
from aftermath_runners.playing.loop import Driver


class Service(Outside):
    def check_ready(self, keys_are_here: bool) -> None:
        if keys_are_here or not stored_endpoint(self.name):
            service_of(self.name)

    def fingerprint(self, queue: str) -> str:
        stored = stored_endpoint(self.name)
        return short_hash(stored.base_url) if stored else ""

    @halting_on_bad_input()
    def driver(self, seat: Seat) -> Driver:
        with connected():
            service = service_of(self.name)
        return over_mcp(seat, service, settings.MCP_HOST, service.secrets, {})
