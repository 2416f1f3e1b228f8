from hashlib import sha256

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from aftermath.accounts.access import requires, signed_in
from aftermath.accounts.links import redeem, sign_in_path
from aftermath.accounts.models import AccountRole, Token, User
from aftermath.database import writing
from aftermath.web.forms.accounts import AccessForm, NewUserForm, TokenForm
from aftermath_suites.problems import BadInput

_CAME_BY_LINK = "came_by_link"
_SENT = "sent_forms"
_MOST_REMEMBERED = 50


@login_not_required
@never_cache
@require_GET
def sign_in_by_link(request: HttpRequest, token: str) -> HttpResponse:
    if user := redeem(token):
        login(request, user, backend="django.contrib.auth.backends.ModelBackend")
        request.session[_CAME_BY_LINK] = True
        # An installation's only user gets a new link from `serve`, and a reminder on every page is enough.
        if not user.has_usable_password() and User.objects.count() > 1:
            return redirect("account")
    elif not request.user.is_authenticated:
        messages.error(request, "That sign-in link has been used, has expired, or is not whole. Ask for a new one.")
    return redirect("home")


def _is_resent(request: HttpRequest) -> bool:
    """Say whether this very form came before, as it does when the page that answered it is reloaded.

    A page that shows a secret once cannot redirect. Its form's token is masked afresh for each page, which tells a
    reload from a new request.
    """
    if "csrfmiddlewaretoken" not in request.POST:
        return False
    key, earlier = (
        sha256(f"{request.path} {request.POST.urlencode()}".encode()).hexdigest(),
        request.session.get(_SENT, []),
    )
    if key in earlier:
        messages.success(request, "That form was already sent, so nothing new was made. A secret is shown only once.")
        return True
    request.session[_SENT] = [*earlier, key][-_MOST_REMEMBERED:]
    return False


def _account_page(request: HttpRequest, **context: object) -> HttpResponse:
    blank = {"password_form": _password_form(request)(signed_in(request)), "token_form": TokenForm()}
    return render(
        request, "accounts/account.html", blank | {"tokens": signed_in(request).tokens.order_by("pk")} | context
    )


def _password_form(request: HttpRequest) -> type["SetPasswordForm[User]"]:
    """Choose the form for setting a password.

    The old one is not asked for after a sign-in link, which is how a forgotten password is replaced.
    """
    knows_old = signed_in(request).has_usable_password() and not request.session.get(_CAME_BY_LINK)
    return PasswordChangeForm if knows_old else SetPasswordForm


@never_cache
@require_http_methods(["GET", "POST"])
def account(request: HttpRequest) -> HttpResponse:
    form = _password_form(request)(signed_in(request), request.POST if request.method == "POST" else None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        request.session.pop(_CAME_BY_LINK, None)
        messages.success(request, "Your password is saved.")
        return redirect("account")
    return _account_page(request, password_form=form)


@never_cache
@require_http_methods(["GET", "POST"])
def new_token(request: HttpRequest) -> HttpResponse:
    if request.method == "GET":
        return redirect("account")
    form = TokenForm(request.POST)
    if not form.is_valid():
        return _account_page(request, token_form=form)
    if _is_resent(request):
        return redirect("account")
    return _account_page(request, secret=Token.issue(signed_in(request), form.cleaned_data["name"]))


@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    user = signed_in(request)
    token = get_object_or_404(Token.objects.all() if user.is_admin else user.tokens.all(), pk=token_id)
    token.delete()
    messages.success(request, "The token is revoked.")
    return redirect("account" if token.user == user else "people")


def _people_page(request: HttpRequest, form: NewUserForm, invited: User | None = None) -> HttpResponse:
    link = request.build_absolute_uri(sign_in_path(invited)) if invited else None
    context = {
        "form": form,
        "people": User.objects.order_by("username").prefetch_related("tokens"),
        "roles": AccountRole.choices,
        "invited": invited,
        "link": link,
    }
    return render(request, "accounts/people.html", context)


@requires(AccountRole.ADMIN)
@never_cache
@require_http_methods(["GET", "POST"])
def people(request: HttpRequest) -> HttpResponse:
    form = NewUserForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        return _people_page(request, NewUserForm(), User.objects.create_user(**form.cleaned_data))
    return _people_page(request, form)


@requires(AccountRole.ADMIN)
@never_cache
@require_http_methods(["GET", "POST"])
def new_link(request: HttpRequest, user_id: int) -> HttpResponse:
    if request.method == "GET" or _is_resent(request):
        return redirect("people")
    return _people_page(request, NewUserForm(), get_object_or_404(User, pk=user_id, is_active=True))


@requires(AccountRole.ADMIN)
@require_POST
def set_access(request: HttpRequest, user_id: int) -> HttpResponse:
    person, form = get_object_or_404(User, pk=user_id), AccessForm(request.POST)
    if person == request.user or not form.is_valid():
        raise BadInput("choose a role, for somebody other than yourself")
    was_active, person.is_active = person.is_active, form.cleaned_data["role"] in AccountRole.values
    person.role = form.cleaned_data["role"] if person.is_active else person.role
    with writing():
        person.save(update_fields=["is_active", "role"])
        # On enabling too, since an earlier release left a disabled person's tokens and sessions in place.
        if person.is_active != was_active:
            person.shut_out()
    messages.success(request, f"{person} is now {form.cleaned_data['role']}.")
    return redirect("people")
