import pytest


@pytest.fixture
def provider(model, monkeypatch, settings):
    """The model server, as this process's own environment names it. A request that fails is not tried again."""
    for name, value in model.environment.items():
        monkeypatch.setenv(name, value)
    settings.MODEL_TRIES = 1
    return model
