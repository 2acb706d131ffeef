"""`yanshi why`: what a run saw, recalled, decided and sent, in plain words."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote
from zoneinfo import ZoneInfo

from yanshi_cli.inspection.costs import spent
from yanshi_cli.terminal import show, show_table
from yanshi_contracts.judge.runs import RunInFull
from yanshi_contracts.judge.turns import Snapshot, Verdict
from yanshi_contracts.responder.check import Attempt
from yanshi_history.tasks.chat_names import chat_id
from yanshi_prompts.forms import describe_form
from yanshi_prompts.transcript import Transcript, as_data, told_lines
from yanshi_runtime.errors import SetupError
from yanshi_runtime.http.api_client import ApiClient
from yanshi_runtime.settings.root import Settings

_LISTED = 15
_EARLIER_LINES = 5
_VERDICTS = {
    Verdict.REPLY: "It decided to reply",
    Verdict.DECLINE: "It knew that it was meant, and chose not to answer",
    Verdict.SILENCE: "It stayed silent",
    None: "It is still deciding",
}


def fetch_run(client: ApiClient, settings: Settings, run: str) -> tuple[str, RunInFull]:
    """Returns the account that a run belongs to, and the run."""
    for account in settings.accounts:
        if client.call("GET", f"/accounts/{account}/runs", id=run)["items"]:
            path = f"/accounts/{account}/runs/{quote(run, safe='')}"
            return account, RunInFull.model_validate(client.call("GET", path))
    raise SetupError("cli.inspection.no_run", run=run)


def latest_runs(client: ApiClient, settings: Settings, count: int, **filters: Any) -> list[Any]:
    """Returns the latest runs of all accounts, oldest first."""
    runs = [
        run
        for account in settings.accounts
        for run in client.items(f"/accounts/{account}/runs", last=count, **filters)
    ]
    return sorted(runs, key=lambda run: run["opened_at"])[-count:]


def why(settings: Settings, run: str | None, chat: str | None, *, prompts: bool) -> None:
    client = ApiClient(settings)
    if run is None:
        columns = ("id", "chat", "verdict", "outcome", "reason")
        only = chat_id(client, settings.accounts, chat) if chat else ""
        runs = latest_runs(client, settings, _LISTED, chat=only)
        show_table([columns, *([as_data(each[name] or "") for name in columns] for each in runs)])
        return
    account, found = fetch_run(client, settings, run)
    show(*explain(found, settings.accounts[account].timezone))
    for call in found.model_calls if prompts else ():
        show(f"\n--- {call.role} ({call.model}) ---", *(m["content"] for m in call.messages))
        show("--- its answer ---", call.answer or call.error or "")


def explain(run: RunInFull, timezone: str) -> Iterator[str]:
    opened_at = run.opened_at.astimezone(ZoneInfo(timezone))
    yield f"Run {run.id}, in {run.chat}, at {opened_at:%Y-%m-%d %H:%M:%S} ({timezone})."
    if run.snapshot is not None:
        yield from _seen(run.snapshot)
    else:
        yield f"Messages in its window: {len(run.messages)}."
        yield from (f"  {line}" for line in Transcript(timezone, "en").lines(run.window))
        if run.has_snapshot:
            yield "Its snapshot has been blanked, by an erasure or by retention."
    rule = f", by the rule {run.guard}" if run.guard else ""
    yield f"\n{_VERDICTS[run.verdict]}{rule}. {as_data(run.reason)}"
    if run.likelihood is not None:
        yield f"  {run.likelihood.summary}"
        yield from (f"    {factor.summary}" for factor in run.likelihood.factors)
    if run.snapshot is not None and (run.snapshot.attitude or run.snapshot.tone):
        yield f"  Attitude: {as_data(run.snapshot.attitude)}. Tone: {as_data(run.snapshot.tone)}."
    yield from (f"  A {c.role} call failed: {c.error}." for c in run.model_calls if c.error)
    for attempt in run.attempts:
        yield from _gate_and_check(attempt)
    if not run.attempts:
        yield from (f"  The gate {note}." for note in run.gate)
    if run.verdict is Verdict.REPLY:
        yield f"\nHow it ended: {run.outcome or 'it has not, yet'}."
    for send in run.sends:
        yield f"  [{send.state}] {as_data(send.text)}" + (
            f" ({send.reason})" if send.reason else ""
        )
    if not run.sends:
        yield from (f"  [draft] {as_data(text)}" for text in run.draft)
    yield ""
    yield from spent(run.usage) or ["No model was called."]


def _gate_and_check(attempt: Attempt) -> Iterator[str]:
    yield from (f"  The gate took out {flaw}." for flaw in attempt.mended)
    if attempt.check_failure:
        yield f"  The check failed: {attempt.check_failure}."
    elif (check := attempt.check) is not None:
        found = f"refused {attempt.refused}" if attempt.refused else "found no flaw"
        reason = f" ({as_data(check.reason)})" if check.reason else ""
        yield f"  The check {found}{reason}. Needs the owner: {check.needs_owner}."
    elif attempt.refused:
        yield f"  The gate refused {attempt.refused}."
    if attempt.refused or attempt.check_failure:
        yield f"    That draft was: {as_data(attempt.draft)}"


def _seen(snapshot: Snapshot) -> Iterator[str]:
    transcript = Transcript(snapshot.timezone, "en")
    if (persona := snapshot.persona) is not None:
        mode = snapshot.settings.mode
        yield f"The mode was {mode}, and the persona {persona.name}, version {persona.version}:"
        yield f"  {as_data(persona.prompt)}"
    recalled = [transcript.recalled(item) for item in snapshot.recalled.items]
    cut = "(left out)" if snapshot.omitted else ""
    earlier = snapshot.context[-_EARLIER_LINES:]
    parts = {
        "It had this summary": [as_data(snapshot.summary)],
        f"It saw {len(snapshot.context)} earlier lines, ending with": transcript.lines(earlier),
        "Then it saw": transcript.lines(snapshot.window),
        f"{snapshot.omitted} more did not fit": [as_data(snapshot.omitted_summary) or cut],
        "It was to do this": [as_data(snapshot.task.instruction) if snapshot.task else ""],
        "It searched for": [" ".join(snapshot.recalled.search)],
        "It recalled": recalled,
        "It had these of your answers as examples": [
            " → ".join(as_data(line.text) for line in each.lines)
            for each in (*snapshot.recalled.examples, *snapshot.recalled.usual_examples)
        ],
        "It drew this form from one of your own turns": [
            describe_form(snapshot.language, snapshot.form) if snapshot.form else ""
        ],
        "How they get on": transcript.relationships(
            snapshot.recalled.relationships, snapshot.relations
        ),
        "You had told it": told_lines(snapshot),
    }
    for heading, lines in parts.items():
        if any(lines):
            yield f"\n{heading}:"
            yield from (f"  {line}" for line in lines)
    if snapshot.recalled.partial:
        yield "Recall was partial: memory could not search everything."
    elif not recalled and snapshot.script is None:
        yield "It recalled nothing."
