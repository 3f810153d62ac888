"""One HTML page that holds its own styles, script and pictures."""

from base64 import b64encode
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from rsclf.report.document import MARKS, Document
from rsclf.support.text import printable


def _asset(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")


def _finalize(value: Any) -> Any:
    """Spell out control characters in all text that the template inserts."""
    return printable(value) if type(value) is str else value


def render(
    document: Document, pictures: Mapping[str, bytes], template: str = "page.html.jinja"
) -> str:
    """Return the page. ``pictures`` holds each figure's PNG, by the figure's name."""
    from jinja2 import Environment, StrictUndefined
    from markupsafe import Markup

    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.from_string(_asset(template)).render(
        document=document,
        pictures={name: b64encode(png).decode() for name, png in pictures.items()},
        kind=lambda block: type(block).__name__,
        marks=MARKS,
        style=Markup(_asset("page.css")),
        script=Markup(_asset("sort.js") + _asset("slider.js")),
    )
