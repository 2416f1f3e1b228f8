"""Sign-in links, so that an installation needs no default password."""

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
    """Return the path of a sign-in link, which is valid for an hour, or until the user's password changes."""
    return reverse("sign-in-link", args=[signing.dumps([user.pk, user.get_session_auth_hash()[:16]], salt=_SALT)])


def sign_in_link(user: User, port: int = DEFAULT_PORT) -> str:
    return (settings.PUBLIC_URL or f"http://127.0.0.1:{port}") + sign_in_path(user)


def user_of(token: str) -> User | None:
    try:
        key, proof = signing.loads(token, salt=_SALT, max_age=LIFETIME)
    except signing.BadSignature:
        return None
    user = User.objects.filter(pk=key, is_active=True).first()
    return user if user and constant_time_compare(proof, user.get_session_auth_hash()[:16]) else None


def first_admin() -> User:
    """Return the oldest active admin, creating one with no password if there is none."""
    if admin := User.objects.filter(role=AccountRole.ADMIN, is_active=True).order_by("pk").first():
        return admin
    taken = set(User.objects.values_list("username", flat=True))
    name = next(name for number in range(len(taken) + 1) if (name := f"admin{number or ''}") not in taken)
    return User.objects.create_user(name, role=AccountRole.ADMIN)
