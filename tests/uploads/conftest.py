import pytest
from django.test import Client

from aftermath.accounts.models import Token, User


@pytest.fixture
def member(db):
    """A client that is signed in for pages, and has a token for the API."""
    user = User.objects.create_user("member", role="member")
    client = Client(headers={"Authorization": f"Bearer {Token.issue(user, 'test')}"})
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client
