"""Upload through the pages, and do the worker's part."""

import html
import re

from django.core.files.uploadedfile import SimpleUploadedFile

from aftermath.imports.background import carry_out, due_imports
from aftermath_suites.built_in import template
from support.uploads import encoded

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
