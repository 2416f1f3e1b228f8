"""Sign-in links, so that an installation needs no default password."""

import secrets
from datetime import timedelta

from django.conf import settings
from django.core import signing
from django.urls import reverse
from django.utils.crypto import constant_time_compare

from aftermath.accounts.models import AccountRole, User

LIFETIME = timedelta(hours=1)
DEFAULT_PORT = 8000
_SALT = "aftermath.sign-in"


def sign_in_path(user: User) -> str:
    """Make a sign-in link in place of the user's last, and return its path.

    It works once, within an hour, and only until the user's password changes.
    """
    user.link_code = secrets.token_urlsafe(12)
    user.save(update_fields=["link_code"])
    return reverse("sign-in-link", args=[signing.dumps([user.pk, _proof(user)], salt=_SALT)])


def _proof(user: User) -> str:
    return user.get_session_auth_hash()[:16] + user.link_code


def sign_in_link(user: User, port: int = DEFAULT_PORT) -> str:
    return (settings.PUBLIC_URL or f"http://127.0.0.1:{port}") + sign_in_path(user)


def redeem(token: str) -> User | None:
    """Use up a sign-in link, and return its user; or None if the link does not work."""
    try:
        key, proof = signing.loads(token, salt=_SALT, max_age=LIFETIME)
    except signing.BadSignature:
        return None
    user = User.objects.filter(pk=key, is_active=True).first()
    if not (user and user.link_code and constant_time_compare(proof, _proof(user))):
        return None
    # Of two requests at once, only one finds the code still there.
    return user if User.objects.filter(pk=key, link_code=user.link_code).update(link_code="") else None


def first_admin() -> User:
    """Return the oldest active admin, creating one with no password if there is none."""
    if admin := User.objects.filter(role=AccountRole.ADMIN, is_active=True).order_by("pk").first():
        return admin
    taken = {name.casefold() for name in User.objects.values_list("username", flat=True)}
    name = next(name for number in range(len(taken) + 1) if (name := f"admin{number or ''}") not in taken)
    return User.objects.create_user(name, role=AccountRole.ADMIN)
