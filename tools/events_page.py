"""Write `docs/events.md` from the contracts."""

from generated import row, write_page

from yanshi_contracts.common.base import Contract, Request
from yanshi_contracts.common.registry import contracts, events

INTRODUCTION = """\
# Events and requests

What the services send each other over NATS. Each name links to its JSON Schema.
[Architecture](architecture.md#how-a-message-moves) says how they travel.

This page is written by `make schemas`.

## Events

A message on the stream `YANSHI` is a JSON list of events of one subject. Each is delivered at least
once, and in any order.

| Event | Subject | Consumers | Meaning |
|---|---|---|---|
"""
REQUESTS = """

## Requests

No answer within the asker's time counts as an outage.

| Request | Subject | Answered by | Answer | Meaning |
|---|---|---|---|---|
"""


def link(kind: type[Contract]) -> str:
    return f"[{kind.__name__}](../libs/contracts/schemas/{kind.__name__}.json)"


def meaning(kind: type[Contract]) -> str:
    return (kind.__doc__ or "").partition("\n\n")[0]


def main() -> None:
    requests = [
        kind for kind in contracts() if issubclass(kind, Request) and hasattr(kind, "subject")
    ]
    event_rows = (
        row(link(kind), f"`{kind.subject}`", ", ".join(kind.consumers), meaning(kind))
        for kind in sorted(events(), key=lambda kind: kind.subject)
    )
    request_rows = (
        row(link(kind), f"`{kind.subject}`", kind.answered_by, link(kind.answer), meaning(kind))
        for kind in sorted(requests, key=lambda kind: kind.subject)
    )
    text = INTRODUCTION + "\n".join(event_rows) + REQUESTS + "\n".join(request_rows) + "\n"
    write_page("events.md", text)


if __name__ == "__main__":
    main()
