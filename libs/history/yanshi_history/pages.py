"""Self-contained HTML pages. They can load nothing, and take no script or style but their own."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup


class Inline(NamedTuple):
    """Neither depends on what the page shows, so a policy can allow them by their hashes."""

    script: Markup
    style: Markup
    allowed_script: str
    allowed_style: str


def render(name: str, **values: object) -> str:
    """`templates/NAME.html`, with `NAME.js` and `NAME.css` inside it."""
    return _templates().get_template(f"{name}.html").render(**inline(name)._asdict(), **values)


@cache
def inline(name: str) -> Inline:
    def text(*files: str) -> Markup:
        return Markup("\n".join(_templates().get_template(file).render() for file in files))

    def allowed(source: str) -> str:
        return Markup(f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'")

    script, style = text(f"{name}.js"), text("base.css", f"{name}.css")
    return Inline(script, style, allowed(script), allowed(style))


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("yanshi_history"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["commas"] = "{:,}".format
    return environment
