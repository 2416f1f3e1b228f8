"""Template tags that know the site's addresses."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from django import template
from django.contrib.staticfiles import finders
from django.urls import reverse
from django.utils.html import format_html

from aftermath.approvals.answering import open_questions
from aftermath.results.rates.selection import Selection
from aftermath.runs.models import Configuration
from aftermath_suites.readers.decoding import ENCODINGS

register = template.Library()


@register.simple_tag(takes_context=True)
def nav_link(context: Any, name: str, label: str, section: str = "") -> str:
    url, here = reverse(name), context["request"].path
    current = here == url or (url != "/" and here.startswith(section or url))
    return format_html('<a href="{}" aria-current="page">{}</a>' if current else '<a href="{}">{}</a>', url, label)


@register.simple_tag(takes_context=True)
def inbox_link(context: Any) -> str:
    """Return the link to the inbox, with the number of questions that wait there."""
    waiting = open_questions().count()
    label = format_html('Inbox <span class="badge warn">{}</span>', f"{waiting:,}") if waiting else "Inbox"
    return nav_link(context, "inbox", label)


@register.simple_tag
def episodes_of(selection: Selection, configuration: Configuration, linked: bool) -> str:
    """Return the address of a configuration's episodes, or nothing on a page that must not lead to episodes."""
    return f"{reverse('episodes')}?{selection.query(configuration=configuration.pk)}" if linked else ""


@register.simple_tag
@cache
def plotly_map_style() -> str:
    """Return the element id that stops Plotly from inlining its style sheet for maps.

    The content security policy forbids that style sheet.
    """
    bundle = Path(str(finders.find("plotly/plotly.min.js"))).read_bytes()
    found = re.search(rb'getElementById\("([0-9a-f]{64})"\)', bundle)
    return found[1].decode() if found else "none"


@register.simple_tag
def encodings() -> list[tuple[str, str]]:
    return list(ENCODINGS.items())
