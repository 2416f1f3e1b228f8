"""Clients of the dashboard and the API, for the test database."""

from django.test import Client

from aftermath.accounts.models import Token, User


def signed_in(name):
    """Return the client of a new member, which is signed in for pages and has a token for the API."""
    user = User.objects.create_user(name, role="member")
    client = Client(headers={"Authorization": f"Bearer {Token.issue(user, 'test')}"})
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client
