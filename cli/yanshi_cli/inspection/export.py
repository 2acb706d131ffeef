"""`yanshi export`: the archive, a page at a time, so its size does not matter."""

import csv
import io
import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from yanshi_cli.writing import writing
from yanshi_contracts.ingest.messages import ListedMessage
from yanshi_history.tasks.chat_names import chat_id
from yanshi_runtime.errors import SetupError
from yanshi_runtime.http.api_client import ApiClient
from yanshi_runtime.settings.root import Settings

_COLUMNS = ("account", *ListedMessage.model_fields)
_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")


def export(
    settings: Settings, file: Path | None, account: str | None, chat: str | None, *, as_csv: bool
) -> None:
    client, accounts = ApiClient(settings), [account] if account else settings.accounts
    messages = _messages(client, accounts, chat and chat_id(client, accounts, chat))
    if file is None:
        _write(sys.stdout.buffer, messages, as_csv=as_csv)
        return
    try:
        with writing(file, mode=0o600) as output:
            count = _write(output, messages, as_csv=as_csv)
    except OSError as error:
        raise SetupError("cli.not_written", file=file, cause=error.strerror) from None
    print(f"Wrote {count} messages to {file}.")


def _messages(
    client: ApiClient, accounts: Iterable[str], chat: str | None
) -> Iterator[dict[str, Any]]:
    for account in accounts:
        for message in client.items(f"/accounts/{account}/messages", chat=chat or ""):
            yield {"account": account, **message}


def _write(output: IO[bytes], messages: Iterable[dict[str, Any]], *, as_csv: bool) -> int:
    # Without a byte order mark, Excel reads Chinese as something else.
    text = io.TextIOWrapper(output, "utf-8-sig" if as_csv else "utf-8", newline="")
    table, count = csv.writer(text), 0
    if as_csv:
        table.writerow(_COLUMNS)
    for message in messages:
        count += 1
        if as_csv:
            table.writerow(_cell(message[column]) for column in _COLUMNS)
        else:
            text.write(json.dumps(message, ensure_ascii=False) + "\n")
    text.detach().flush()
    return count


def _cell(value: object) -> object:
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith(_STARTS_A_FORMULA)
    return f"'{value}" if is_formula else value
