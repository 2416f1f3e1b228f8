"""Clients of the dashboard and the API, and uploads made through them."""

import html
import re

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from aftermath.accounts.models import Token, User
from aftermath.imports.background import carry_out, due_imports
from aftermath_suites.built_in import template
from support.uploads import encoded


def signed_in(name):
    """Return the client of a new member, which is signed in for pages and has a token for the API."""
    user = User.objects.create_user(name, role="member")
    client = Client(headers={"Authorization": f"Bearer {Token.issue(user, 'test')}"})
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


FAILING = template().replace("contains: Thursday", "contains: Friday")


def file(content, name="mine.yaml"):
    return SimpleUploadedFile(name, encoded(content))


def work():
    for key in due_imports(0):
        carry_out(key)


def proof_page(member, response):
    work()
    return member.get(response.url)


def upload(member, content, name="mine.yaml"):
    return proof_page(member, member.post("/suites/upload/", {"file": file(content, name)}))


def words(response):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.text)).split())
