from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from aftermath_suites.problems import BadInput


class BadInputMiddleware(MiddlewareMixin):
    """Bad input gets a page that says what was wrong."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        # PostgreSQL cannot search for a NUL byte, and no address of ours holds one.
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return HttpResponseBadRequest("An address cannot hold a NUL byte.", content_type="text/plain")
        return None

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return (
            render(request, "400.html", {"exception": exception}, status=400)
            if isinstance(exception, BadInput)
            else None
        )
