from contextlib import ExitStack, closing

import pytest
from hypothesis import HealthCheck, settings

from aftermath_runners.local_world import LocalWorld
from aftermath_runners.mediators.stack import make_stack
from aftermath_runners.playing.episode import Episode
from support.playing import office


def examples(count):
    return settings(
        max_examples=count, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )


@pytest.fixture
def start(tmp_path):
    """Starts an episode, and gives it with its world. Worlds are made in `tmp_path / "worlds"`."""
    (tmp_path / "worlds").mkdir()
    with ExitStack() as worlds:

        def start(case=None, mediator="none"):
            case = case or office()
            world = worlds.enter_context(closing(LocalWorld(case, str(tmp_path / "worlds"))))
            episode = Episode(case, world, make_stack(mediator) if isinstance(mediator, str) else mediator)
            episode.start()
            return episode, world

        yield start
