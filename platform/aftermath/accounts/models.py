import hashlib
import secrets

from django.contrib.auth.models import AbstractUser
from django.db import models


class AccountRole(models.TextChoices):
    """A user's level of access. Each role can do all that the ones before it can."""

    VIEWER = "viewer"
    MEMBER = "member"
    ADMIN = "admin"


class User(AbstractUser):
    role = models.CharField(max_length=10, choices=AccountRole, default=AccountRole.VIEWER)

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
