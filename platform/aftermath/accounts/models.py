import hashlib
import secrets

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils.crypto import salted_hmac


class AccountRole(models.TextChoices):
    """A user's level of access. Each role can do all that the ones before it can."""

    VIEWER = "viewer"
    MEMBER = "member"
    ADMIN = "admin"


class User(AbstractUser):
    """A person who can sign in.

    `link_code` is in the one sign-in link that works, if there is one. A new `session_salt` ends every session.
    """

    role = models.CharField(max_length=10, choices=AccountRole, default=AccountRole.VIEWER)
    link_code = models.CharField(max_length=32, blank=True, default="", db_default="")
    session_salt = models.CharField(max_length=32, blank=True, default="", db_default="")

    @classmethod
    def namesake(cls, name: str) -> "User | None":
        """Return the user of that name, or else one whose name differs from it only in case."""
        # SQLite ignores case in ASCII alone, so the names are compared here.
        alike = (user for user in cls.objects.all() if user.username.casefold() == name.casefold())
        return cls.objects.filter(username=name).first() or next(alike, None)

    def get_session_auth_hash(self) -> str:
        plain = super().get_session_auth_hash()
        return salted_hmac(self.session_salt, plain, algorithm="sha256").hexdigest() if self.session_salt else plain

    def shut_out(self) -> None:
        """End the user's sessions, sign-in link and tokens for good."""
        self.link_code, self.session_salt = "", secrets.token_hex(16)
        self.save(update_fields=["link_code", "session_salt"])
        self.tokens.all().delete()

    def acts_as(self, role: AccountRole) -> bool:
        return AccountRole.values.index(self.role) >= AccountRole.values.index(role)

    @property
    def is_member(self) -> bool:
        return self.acts_as(AccountRole.MEMBER)

    @property
    def is_admin(self) -> bool:
        return self.acts_as(AccountRole.ADMIN)


class Token(models.Model):
    """An API token. It acts as its user, and only its hash is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def issue(cls, user: User, name: str) -> str:
        secret = f"aft_{secrets.token_urlsafe(32)}"
        cls.objects.create(user=user, name=name, digest=_digest(secret))
        return secret

    @classmethod
    def holder(cls, secret: str) -> User | None:
        return User.objects.filter(tokens__digest=_digest(secret), is_active=True).first()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
