"""Check a user's role before a view runs. Middleware has already sent anonymous visitors to sign in."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest

from aftermath.accounts.models import AccountRole, Token, User

View = TypeVar("View", bound=Callable[..., Any])


def signed_in(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise PermissionDenied
    return request.user


def is_signed_in_or_has_token(request: HttpRequest) -> bool:
    secret = request.headers.get("Authorization", "").removeprefix("Bearer ")
    return request.user.is_authenticated or Token.holder(secret) is not None


def require(user: User, role: AccountRole) -> None:
    if not user.acts_as(role):
        raise PermissionDenied(f"This needs the role {role}, and yours is {user.role}.")


def requires(role: AccountRole) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            require(signed_in(request), role)
            return view(request, *args, **kwargs)

        return cast(View, guarded)

    return decorate
