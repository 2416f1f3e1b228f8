from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError

from aftermath.accounts.links import DEFAULT_PORT, sign_in_link
from aftermath.accounts.models import AccountRole, Token, User
from aftermath.management.base import OK, AftermathCommand, port
from aftermath.terminal import say
from aftermath_suites.problems import BadInput


class Command(AftermathCommand):
    help = "Add a user or change their role, and print a sign-in link for them that works once, within an hour."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--role", choices=AccountRole.values, help="default for a new user: viewer")
        parser.add_argument("--port", type=port, default=DEFAULT_PORT, metavar="N", help="the port in the link")
        parser.add_argument("--token", action="store_true", help="print a new API token instead of a link")
        parser.add_argument("--revoke", action="store_true", help="first end all their tokens and sessions")

    def act(self, **options: Any) -> int:
        name = User.normalize_username(options["name"])
        try:
            User._meta.get_field("username").clean(name, None)
        except ValidationError as error:
            raise BadInput(*(f"the user's name: {message}" for message in error.messages)) from None
        user = User.namesake(name)
        if user and user.username != name:
            raise BadInput(f"a user named {user} already exists, and names must differ in more than case")
        if options["revoke"] and not user:
            raise BadInput(f"there is no user named {name}")
        user = user or User.objects.create_user(name)
        if not user.is_active:
            raise BadInput(f"{user} has been disabled; an admin can enable them on the People page")
        user.role = options["role"] or user.role
        user.save(update_fields=["role"])
        if options["revoke"]:
            user.shut_out()
            say(f"The tokens and sessions of {user} have ended.")
        say(f"{user} has the role {user.role}.")
        print(Token.issue(user, "From the command line") if options["token"] else sign_in_link(user, options["port"]))
        return OK
