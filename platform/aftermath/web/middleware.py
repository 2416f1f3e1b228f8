import logging
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit, urlunsplit

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRedirect

from aftermath.results.display import without_flags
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
    """Says what was wrong with a request: on the page that it came from, or else on a page of its own."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        # PostgreSQL cannot search for a NUL byte, and no address of ours holds one.
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return _refusal(request, "An address cannot hold a NUL byte.", 400)
        if request.path == "/healthz":
            # A load balancer asks by this machine's own address.
            request.META["HTTP_HOST"] = "localhost"
        try:
            request.get_host()
        except DisallowedHost:
            return _refusal(
                request, "The dashboard does not answer at this address. An admin can set it in AFTERMATH_URL.", 400
            )
        return None

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, BadInput):
            return None
        if page := _page_it_came_from(request):
            messages.error(request, f"That was not done: {without_flags(exception).removesuffix('.')}.")
            return redirect(page)
        return _refusal(request, without_flags(exception), 400)

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code == 405 and not response.content:
            page = _refusal(request, "This address only takes a form. Go back, and send the form again.", 405)
            page["Allow"] = response["Allow"]
            return page
        return response


def _refusal(request: HttpRequest, cause: str, status: int) -> HttpResponse:
    return TemplateResponse(request, "400.html", {"exception": cause}, status=status).render()


def _page_it_came_from(request: HttpRequest) -> str | None:
    """Return the page of ours whose form or link made this request, unless going back would repeat the request."""
    page = request.headers.get("Referer", "")
    is_repeat = request.method != "POST" and page == request.build_absolute_uri()
    is_ours = page.startswith("http") and url_has_allowed_host_and_scheme(page, request.get_host())
    return page if is_ours and not is_repeat and "HX-Request" not in request.headers else None
