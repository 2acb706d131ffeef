"""The benchmark's ratios as a bar chart, which reads on a light page and on a dark one."""

from collections.abc import Mapping

from jinja2 import Environment

_CHART = """\
{% set height = 60 + 30 * ratios|length -%}
<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 {{ height }}" width="720"
  font-family="sans-serif" font-size="14" fill="#7a7772">
<text x="200" y="20">How many times better than {{ peer }}</text>
{% for name, ratio in ratios.items() -%}
{% set y = 6 + 30 * loop.index -%}
<text x="190" y="{{ y + 15 }}" text-anchor="end">{{ name }}</text>
<rect x="200" y="{{ y }}" width="{{ (ratio * scale)|round }}" height="20" fill="#c2503a"/>
<text x="{{ (208 + ratio * scale)|round }}" y="{{ y + 15 }}">{{ "%.1f"|format(ratio) }}×</text>
{% endfor -%}
<path d="M{{ (200 + scale)|round }} 30V{{ height - 22 }}" stroke="#7a7772" stroke-dasharray="3"/>
<text x="{{ (200 + scale)|round }}" y="{{ height - 6 }}" text-anchor="middle">1×</text>
</svg>

"""


def plot(ratios: Mapping[str, float], peer: str) -> str:
    chart = Environment(autoescape=True).from_string(_CHART)
    return chart.render(ratios=ratios, peer=peer, scale=460 / max(ratios.values()))
