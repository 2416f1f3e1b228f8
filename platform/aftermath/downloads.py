"""Send text to a browser or an API's client as a file to save."""

from collections.abc import Iterable

from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header


def attachment(name: str, text: str | Iterable[str], content_type: str = "text/plain") -> HttpResponseBase:
    """Respond with a file. Text that comes in pieces is streamed."""
    respond = HttpResponse if isinstance(text, str) else StreamingHttpResponse
    headers = {"Content-Disposition": str(content_disposition_header(True, name))}
    return respond(text, content_type=f"{content_type}; charset=utf-8", headers=headers)
