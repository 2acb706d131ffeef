"""`yanshi audit`: compares what the services have stored, through their API.

Each list is read before the one that must account for it, so work in flight is never a violation.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from yanshi_runtime.http.api_client import ApiClient

Item = dict[str, Any]
Finding = tuple[str, str]
"""What is wrong, and with which message, run or send."""

_EXAMPLES = 3


def audit(client: ApiClient, accounts: Iterable[str]) -> bool:
    """Prints the audit's report, and returns whether the rules hold."""
    found: dict[str, list[str]] = defaultdict(list)
    for account in accounts:
        for what, where in _check_account(client, account):
            found[f"{account}: {what}"].append(where)
    summary = client.call("GET", "/audit")
    violations = summary["violations"] + [
        f"{what}: {len(cases)}, such as {', '.join(cases[:_EXAMPLES])}"
        for what, cases in found.items()
    ]
    print(
        f"{summary['archived']} messages archived, {summary['backlog']} pieces of work in flight."
    )
    if summary["undecoded"]:
        print(f"{summary['undecoded']} callbacks could not be read, and are kept raw.")
    for gap in summary["gaps"]:
        print(f"Nothing was heard from {gap['start']} to {gap['end']}: Yanshi was not running.")
    print("\n".join(f"VIOLATION {each}" for each in violations) or "No violations.")
    return not violations


def _check_account(client: ApiClient, account: str) -> Iterator[Finding]:
    base = f"/accounts/{account}"
    copies = Counter(
        _key(message["chat"], message["id"])
        for message in client.items(f"{base}/messages")
        if not (message["imported"] or message["from_me"])
    )
    yield from (("messages archived twice", key) for key, count in copies.items() if count > 1)
    archived = set(copies)
    all_delivered = client.call("GET", "/audit")["backlogs"]["ingest"] == 0
    closed = set()
    for heard in client.items(f"{base}/coverage"):
        archived.discard(_key(heard["chat"], heard["message"]))
        if heard["needs_cover"] and not heard["waiting"]:
            closed.add(_key(heard["chat"], heard["message"]))
    if all_delivered:
        yield from (("messages that the judge never heard", key) for key in archived)

    sends = list(client.items(f"{base}/sends"))
    yield from check_runs(closed, client.items(f"{base}/runs"), sends)
    for send in sends:
        if send["state"] == "unknown":
            evidence = "; ".join(send["evidence"]) or "no evidence either way"
            print(f"Unknown send {send['id']} to {send['chat']}: {send['reason']} ({evidence}).")


def check_runs(closed: set[str], runs: Iterable[Item], sends: Iterable[Item]) -> Iterator[Finding]:
    """Yields the violations among runs and sends. `closed` holds the messages owed a window."""
    covered = Counter[str]()
    unexplained: dict[str, list[Item]] = defaultdict(list)
    for send in sends:
        unexplained[send["run"]].append(send)
    for run in runs:
        covered.update(_key(run["chat"], message) for message in run["messages"])
        if run["outcome"] is not None and run["verdict"] is None:
            yield "windows that ended with no verdict", run["id"]
        for send in unexplained.pop(run["id"], ()):
            if run["verdict"] != "reply" or not run["has_snapshot"]:
                yield "sends with no snapshot", send["id"]
            if send["chat"] != run["chat"]:
                yield "sends to a chat that is not their window's", send["id"]
    yield from (("sends with no run", send["id"]) for some in unexplained.values() for send in some)
    yield from (("messages in no window", key) for key in closed - covered.keys())
    yield from (("messages in more than one window", key) for key, n in covered.items() if n > 1)


def _key(chat: str, message: str) -> str:
    return f"{chat}/{message}"
