"""Inputs for secrets. What was typed is never sent back as text, and is not lost when another field is refused."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.html import format_html
from django.utils.safestring import SafeString

from aftermath.endpoints.models import sealed, unsealed

# It keeps a stored key's sealed form from being passed off as one that was typed.
_TYPED = "typed\n"
_KEPT = '{}<label class="option"><input type="checkbox" name="{}-typed" value="{}" checked> Use what you typed</label>'


class _Kept(forms.Widget):
    def format_value(self, value: Any) -> None:
        return None

    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> Any:
        earlier = unsealed(data.get(f"{name}-typed", "")) or ""
        return data.get(name) or (earlier.removeprefix(_TYPED) if earlier.startswith(_TYPED) else "")

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        empty = super().render(name, None, attrs, renderer)
        return format_html(_KEPT, empty, name, sealed(_TYPED + value)) if value else empty


class SecretInput(_Kept, forms.PasswordInput):
    pass


class SecretLines(_Kept, forms.Textarea):
    pass
