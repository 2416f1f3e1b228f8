import pytest
from django.test import Client

from aftermath.accounts.models import Token, User
from support.chores import answer


@pytest.fixture
def models(model, monkeypatch):
    model.answers = answer
    for name, value in model.environment.items():
        monkeypatch.setenv(name, value)
    return model


@pytest.fixture
def person(db):
    """Gives a client that has both a session and a token."""

    def sign_in(role="member"):
        user = User.objects.create_user(f"{role}{User.objects.count()}", role=role)
        client = Client(headers={"Authorization": f"Bearer {Token.issue(user, 'test')}"})
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
        client.user = user
        return client

    return sign_in
