"""Template tags that know the site's addresses."""

from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html

from aftermath.results.selection import Selection
from aftermath.runs.models import Configuration

register = template.Library()


@register.simple_tag(takes_context=True)
def nav_link(context: Any, name: str, label: str, section: str = "") -> str:
    url, here = reverse(name), context["request"].path
    current = here == url or (url != "/" and here.startswith(section or url))
    return format_html('<a href="{}" aria-current="page">{}</a>' if current else '<a href="{}">{}</a>', url, label)


@register.simple_tag
def episodes_of(selection: Selection, configuration: Configuration, linked: bool) -> str:
    """Empty on a page that must not lead to episodes."""
    return f"{reverse('episodes')}?{selection.query(configuration=configuration.pk)}" if linked else ""
