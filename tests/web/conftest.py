import pytest
from django.test import Client

from aftermath.accounts.models import User


@pytest.fixture
def as_role(db):
    """Gives a client that is signed in with a role."""

    def sign_in(role):
        client = Client()
        client.user = User.objects.create_user(f"{role}{User.objects.count()}", role=role)
        client.force_login(client.user, "django.contrib.auth.backends.ModelBackend")
        return client

    return sign_in


@pytest.fixture
def admin(as_role):
    return as_role("admin")
