import base64
import os
import re

from django.conf import settings
from django.db import models
from django.utils.crypto import salted_hmac
from django.views.decorators.debug import sensitive_variables

from aftermath.endpoints.headers import read_headers
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_suites.problems import BadInput

SERVICE = "service"


def provider_choices() -> list[tuple[str, str]]:
    """List the providers as a field's choices.

    Django calls this when it needs the choices, so a new provider takes no migration.
    """
    return [*((provider.name, provider.label) for provider in PROVIDERS.values()), (SERVICE, "An agent service")]


class _Keyed(models.Model):
    """Something with an API key, which is stored encrypted or read from a worker's environment."""

    sealed_key = models.TextField(blank=True)
    key_variable = models.CharField(max_length=100, blank=True)

    class Meta:
        abstract = True

    def seal(self, key: str) -> None:
        self.sealed_key = sealed(key)

    @sensitive_variables()
    def change_key(self, key: str, variable: str, forget: bool, moved: bool) -> None:
        """Take a new key or variable, or else keep the saved key, unless the address has `moved`. Raises BadInput."""
        if key and variable:
            raise BadInput("give a key or a variable, not both", field="key_variable")
        if key or variable or forget:
            self.seal(key)
        elif self.sealed_key and moved:
            raise BadInput("enter the key again: a saved key is never sent to a new address", field="key")
        self.key_variable = variable

    def key(self) -> str:
        """Return the API key. Raises BadInput if there should be one and it cannot be had."""
        if self.key_variable and not os.environ.get(self.key_variable):
            raise BadInput(f"{self}: the environment variable {self.key_variable} is not set")
        return os.environ[self.key_variable] if self.key_variable else self._unsealed(self.sealed_key, "key")

    def _unsealed(self, text: str, noun: str) -> str:
        if (secret := unsealed(text)) is None:
            advice = "enter it again, or give every host the same AFTERMATH_SECRET_KEY"
            raise BadInput(f"{self}: its {noun} was saved under another secret key; {advice}")
        return secret


class Endpoint(_Keyed):
    """A model or an agent service that an admin has set up. As an agent it is `PROVIDER/NAME`.

    Its next free place is kept for the run `reserved_for` until `reserved_until`, in seconds since 1970. The replies
    of one that `keeps_state` are never shared between episodes.
    """

    provider = models.CharField(max_length=20, choices=provider_choices, default="openai")
    name = models.CharField(max_length=150)
    model = models.CharField(max_length=150)
    base_url = models.CharField("URL", max_length=500, blank=True)
    sealed_headers = models.TextField(blank=True, default="", db_default="")
    settings = models.JSONField(default=dict, blank=True)
    input_price = models.FloatField(null=True, blank=True)
    output_price = models.FloatField(null=True, blank=True)
    concurrency = models.PositiveIntegerField(default=8)
    keeps_state = models.BooleanField(default=False)
    reserved_for = models.BigIntegerField(db_default=0, editable=False)
    reserved_until = models.FloatField(db_default=0, editable=False)

    class Meta:
        ordering = ["provider", "name"]
        constraints = [models.UniqueConstraint(fields=["provider", "name"], name="one_endpoint_a_name")]

    def __str__(self) -> str:
        return self.agent

    @property
    def agent(self) -> str:
        return f"{self.provider}/{self.name}"

    @property
    def is_service(self) -> bool:
        return self.provider == SERVICE

    @property
    def description(self) -> str:
        return "An agent service." if self.is_service else f"The model {self.model}."

    @property
    def signs_in(self) -> bool:
        """Whether workers use their own cloud credentials for it, which they do only at that cloud's addresses."""
        cloud = not self.is_service and PROVIDERS[self.provider].cloud
        return bool(cloud and re.match(cloud, self.base_url) and not (self.sealed_key or self.key_variable))

    def seal_headers(self, lines: str) -> None:
        self.sealed_headers = sealed(lines)

    def headers(self) -> dict[str, str]:
        """Return the endpoint's secret headers. Raises BadInput if they cannot be had."""
        return read_headers(self._unsealed(self.sealed_headers, "list of headers"))


class Guardrail(_Keyed):
    """A guardrail service. `adapter` holds the fields of an Adapter, and `price` is US dollars for 1,000 requests.

    One that came `from_file` is replaced whenever a command is given a file of that name.
    """

    name = models.CharField(max_length=60, unique=True)
    adapter = models.JSONField()
    price = models.FloatField(null=True)
    from_file = models.BooleanField(default=False)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return f"guardrail/{self.name}"


def sealed(secret: str) -> str:
    from cryptography.fernet import Fernet

    return secret and Fernet(_sealing_key()).encrypt(secret.encode()).decode()


def unsealed(text: str) -> str | None:
    """Undo `sealed`, or return None for text that this installation's secret key did not seal."""
    from cryptography.fernet import Fernet, InvalidToken

    try:
        return text and Fernet(_sealing_key()).decrypt(text.encode()).decode()
    except InvalidToken:
        return None


def _sealing_key() -> bytes:
    return base64.urlsafe_b64encode(
        salted_hmac("aftermath.endpoint", "keys", settings.SECRET_KEY, algorithm="sha256").digest()
    )
