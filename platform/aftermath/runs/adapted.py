"""Record the settings that a row's models really got, where those differ from the ones asked for."""

from collections.abc import Sequence
from typing import Any

from aftermath.runs.models import Configuration
from aftermath_runners.providers.exchanges import Exchange

# Aftermath adds these by itself, so a row shows them only if the user gave them.
_UNASKED = ("model", "stream", "store", "include", "cache_control", "prompt_cache_key", "max_tokens")


def note_settings_used(configuration: Configuration, exchanges: Sequence[Exchange]) -> None:
    """Store what the accepted requests of an episode show. Call it in a transaction."""
    # A coding agent's requests are full of settings of its own.
    if not exchanges or configuration.program:
        return
    changed = {}
    for role, (agent, model, asked) in configuration.players.items():
        own = (each for each in reversed(exchanges) if each.accepted and each.request.get("model") == model)
        if (last := next(own, None)) and (used := _used(agent, asked, last)) != asked:
            changed[role] = used
    if changed and changed != configuration.adapted:
        row = Configuration.objects.select_for_update().filter(pk=configuration.pk)
        stored = row.values_list("adapted", flat=True).get()
        for role, used in changed.items():
            # A row pools many runs, so what was dropped in any of them stays dropped.
            dropped = configuration.players[role][2].keys() - stored.get(role, used).keys()
            stored[role] = {key: value for key, value in used.items() if key not in dropped}
        configuration.adapted = stored
        row.update(adapted=stored)


def _used(agent: str, asked: dict[str, Any], exchange: Exchange) -> dict[str, Any]:
    sent = exchange.settings
    turned_off = {key: value for key, value in asked.items() if not value and key == "cache_control"}
    used = turned_off | {key: value for key, value in sent.items() if key in asked or key not in _UNASKED}
    moved = "output" in exchange.response and not agent.startswith("openai-responses/")
    return used | ({"api": "responses"} if moved else {})
