"""The few shapes that the alerts' and dashboards' queries are made of."""

import re

METRIC = re.compile(r"\b((?:yanshi|process)_\w+|up\b)(?:\{([^}]*)\})?")


def scoped(query: str, matchers: str) -> str:
    """Adds the matchers to every metric in the query."""
    return METRIC.sub(lambda m: f"{m[1]}{{{','.join(filter(None, (matchers, m[2])))}}}", query)


def rate(counter: str, by: str, over: str = "$__rate_interval") -> str:
    return f"sum by ({by}) (rate({counter}[{over}]))"


def increase(counter: str, by: str, over: str = "$__range") -> str:
    return f"sum by ({by}) (increase({counter}[{over}]))"


def p95(histogram: str, by: str, over: str = "$__rate_interval") -> str:
    buckets = METRIC.sub(lambda m: m[0].replace(m[1], f"{m[1]}_bucket"), histogram)
    return f"histogram_quantile(0.95, {rate(buckets, f'{by}, le', over)})"


def share(counter: str, matcher: str, by: str, over: str = "$__rate_interval") -> str:
    """It is 0, not absent, until the first that matches is counted."""
    whole = rate(counter, by, over)
    return f"({rate(scoped(counter, matcher), by, over)} or 0 * {whole}) / {whole}"
