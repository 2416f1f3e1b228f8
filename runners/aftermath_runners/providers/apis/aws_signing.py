"""Sign a request to Amazon Bedrock with this machine's own credentials."""

import re
from functools import cache
from typing import Any

from aftermath_runners.agents.interface import Halt
from aftermath_runners.providers.apis.bedrock import BEDROCK


def signature(url: str, content: bytes) -> dict[str, str]:
    """Return the headers that sign a POST, or none unless it goes to Bedrock. Raises Halt without credentials."""
    if not (BEDROCK.cloud and re.match(BEDROCK.cloud, url)):
        return {}
    try:
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest

        request = AWSRequest("POST", url, data=content)
        SigV4Auth(_session().get_credentials(), "bedrock", url.split(".")[1]).add_auth(request)
    except ImportError:
        raise Halt("Signing for Bedrock needs an extra: pip install 'aftermath-bench[bedrock]'") from None
    except Exception as error:  # Each source of credentials has its own errors.
        raise Halt(f"A request to Bedrock cannot be signed: {error}") from None
    return dict(request.headers)


@cache
def _session() -> Any:
    from botocore.session import Session

    return Session()
