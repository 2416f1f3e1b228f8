import logging
import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from aftermath_suites.problems import BadInput

log = logging.getLogger("aftermath.requests")


def log_requests(answer: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Log each request by its route, and not its address, which can hold a sign-in token or a publication's key."""

    def logged(request: HttpRequest) -> HttpResponse:
        began = time.monotonic()
        response = answer(request)
        route = f"/{request.resolver_match.route}" if request.resolver_match else None
        if log.isEnabledFor(logging.INFO) and route != "/healthz":
            fields = {"method": request.method, "route": route, "status": response.status_code}
            took = round((time.monotonic() - began) * 1000)
            # After a server error the database may be gone, and the user with it.
            user = getattr(request, "user", None) if response.status_code < 500 and route else None
            log.info("%s %s %s", *fields.values(), extra=fields | {"ms": took, "user": user and user.pk})
        return response

    return logged


class BadInputMiddleware(MiddlewareMixin):
    """Answers bad input with a page that says what was wrong."""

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
