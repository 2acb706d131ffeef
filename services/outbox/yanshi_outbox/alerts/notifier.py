"""Sends the alert on standard input. It succeeds if any one address takes it."""

import json
import sys

import apprise

from yanshi_runtime.http.proxies import export_proxies


def main() -> None:
    export_proxies()
    alert = json.load(sys.stdin)
    results = [
        apprise.Apprise(url).notify(alert["body"], alert["title"], body_format="text")
        for url in alert["urls"]
    ]
    sys.exit(not any(results))


if __name__ == "__main__":
    main()
