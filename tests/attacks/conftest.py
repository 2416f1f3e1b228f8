import pytest
from django.test import Client

from aftermath.accounts.models import Token, User


@pytest.fixture
def provider(model, monkeypatch, settings):
    for name, value in model.environment.items():
        monkeypatch.setenv(name, value)
    settings.MODEL_TRIES = 1
    return model


@pytest.fixture
def member(db):
    user = User.objects.create_user("member", role="member")
    client = Client(headers={"Authorization": f"Bearer {Token.issue(user, 'ci')}"})
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client
