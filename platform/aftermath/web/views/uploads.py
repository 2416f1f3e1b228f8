"""One's own uploads: listing them, answering what they ask, and discarding those that were refused."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from aftermath.accounts.access import requires, signed_in
from aftermath.accounts.models import AccountRole
from aftermath.imports import submitting
from aftermath.imports.models import Import
from aftermath.operations.deleting import discard
from aftermath_suites.readers.importers.examples import EXAMPLES
from aftermath_suites.text import counted


@requires(AccountRole.MEMBER)
@require_GET
def upload_list(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    everyones = user.is_admin and "all" in request.GET
    page = Paginator(submitting.uploads_of(None if everyones else user), 50).get_page(request.GET.get("page"))
    context = {"page": page, "everyones": everyones, "refused": submitting.uploads_of(user).refused().count()}
    return render(request, "suites/uploads.html", context)


@require_GET
def guide(request: HttpRequest) -> HttpResponse:
    return render(request, "suites/guide.html", {"examples": EXAMPLES})


@requires(AccountRole.MEMBER)
@require_POST
def answer(request: HttpRequest, import_id: int) -> HttpResponse:
    earlier = get_object_or_404(Import.objects.visible_to(signed_in(request)), pk=import_id)
    given = {name: request.POST[name] for name in ("column", "pick", "name", "encoding") if name in request.POST}
    return redirect(submitting.answer(earlier, given, signed_in(request)))


@requires(AccountRole.MEMBER)
@require_POST
def discard_uploads(request: HttpRequest) -> HttpResponse:
    """Discard the refused upload that the form names, or all of the user's own."""
    user, asked = signed_in(request), request.POST.get("upload", "")
    found = Import.objects.visible_to(user).filter(pk=int(asked) if asked.isdecimal() and len(asked) < 12 else 0)
    gone = discard(submitting.uploads_of(user) if asked == "all" else found)
    messages.success(request, f"Discarded {counted(gone, 'refused upload')}.")
    return redirect("uploads")
