import logging
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit, urlunsplit

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRedirect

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


class SignInMiddleware(LoginRequiredMiddleware):
    """Sends a visitor to sign in, and from there back to the page that they were on.

    The address of a form's action, or of a part of a page, is no place to come back to.
    """

    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> Any:
        in_part = "HX-Request" in request.headers
        if request.method in ("GET", "HEAD") and not in_part:
            return super().handle_no_permission(request, view_func)
        try:
            page = urlsplit(request.headers.get("HX-Current-URL") or request.headers.get("Referer", ""))
        except ValueError:
            page = urlsplit("/")
        response = redirect_to_login(urlunsplit(("", "", page.path or "/", page.query, "")))
        if in_part:
            return HttpResponseClientRedirect(response.url)
        messages.error(request, "You were signed out, so that was not done. Sign in, and try it again.")
        return response

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        # A page that refused a form has the form's address, which only takes a POST.
        just_signed_in = f"{reverse('sign-in')}?next=" in request.headers.get("Referer", "")
        return redirect("home") if response.status_code == 405 and just_signed_in else response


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
