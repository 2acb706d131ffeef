"""Self-contained HTML pages. They can load nothing, and run no script but their own."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup


def render(name: str, **values: object) -> str:
    """`templates/NAME.html`, with `NAME.js` inside it."""
    script = (files("yanshi_twin") / "templates" / f"{name}.js").read_text(encoding="utf-8")
    environment = Environment(
        loader=PackageLoader("yanshi_twin"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["commas"] = "{:,}".format
    digest = b64encode(sha256(script.encode()).digest()).decode()
    page = environment.get_template(f"{name}.html")
    return page.render(script=Markup(script), script_digest=digest, **values)
