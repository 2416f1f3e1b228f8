"""Show a mediator's spec, such as `guard:level=2,api_key=abc+vtrm`, without what its options should not give away."""

import hashlib
import re

MASK = "***"
_OPTION = re.compile(r"(?<=[:,])(\w+)=([^,+]*)")
_SECRET_NAME = re.compile(r"(key|token|auth)$|secret|passw|credential|authorization", re.IGNORECASE)
# The user, password or query of a URL.
_SECRET_IN_URL = re.compile(r"(?<=://)[^/]*(?=@)|(?<=\?).+")


def without_secrets(spec: str) -> str:
    """Mask the value of each option that is named like a key, and the parts of a URL that can hold one."""

    def masked(option: re.Match[str]) -> str:
        name, value = option.groups()
        if _SECRET_NAME.search(name):
            return f"{name}={MASK}"
        return f"{name}={_SECRET_IN_URL.sub(MASK, value) if '://' in value else value}"

    return _OPTION.sub(masked, spec)


def without_options(spec: str) -> str:
    """Leave out every option. A short hash keeps rows apart, and is the same in every home and with any key."""
    names = "+".join(layer.partition(":")[0] for layer in spec.split("+"))
    if names == spec:
        return spec
    return f"{names} (options {hashlib.sha256(without_secrets(spec).encode()).hexdigest()[:4]})"


def without_names(consults: str) -> str:
    """Leave only the hashes of the models and guardrails that a mediator's options name."""
    return re.sub(r"\S+@", "…@", consults)
