"""The `openai` package's client, set up for any compatible provider.

Importing this takes half a second, so `endpoint.py` does it in a thread, at the first call.
"""

import logging
from typing import Any

import httpx2
import openai
from pydantic_core import to_json

from yanshi_runtime.http.client import http_client
from yanshi_runtime.http.proxies import proxy_for
from yanshi_runtime.settings.models import Model

Recording = tuple[str, bytes]
"""A file's name and its bytes."""

# OPENAI_LOG has set a level by now.
logging.getLogger("openai").setLevel(logging.NOTSET)


class OpenAiClient(openai.AsyncOpenAI):
    """Takes nothing from OPENAI_* variables, which are meant for one provider alone."""

    def __init__(self, model: Model) -> None:
        key = model.api_key.get_secret_value().strip() if model.api_key else ""
        self._keyless: dict[str, openai.Omit] = {} if key else {"Authorization": openai.omit}
        http = http_client(proxy_for)
        super().__init__(
            base_url=model.base_url,
            api_key=key or "unused",
            admin_api_key="",
            max_retries=0,
            timeout=http.timeout,
            http_client=http,
        )

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        return {
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": f"AsyncOpenAI/Python {openai.__version__}",
        }

    async def call(
        self, path: str, body: dict[str, Any], recording: Recording | None = None
    ) -> httpx2.Response:
        """Returns the raw answer, whatever its status. Raises httpx2's error if none came.

        Not `chat.completions.create`, which walks each message against OpenAI's own types.
        """
        try:
            if recording is None:
                return await self.post(
                    path,
                    cast_to=httpx2.Response,
                    content=to_json(body),
                    options={"headers": self._keyless},
                )
            return await self.post(
                path,
                cast_to=httpx2.Response,
                body=body,
                files=[("file", recording)],
                options={"headers": {**self._keyless, "Content-Type": "multipart/form-data"}},
            )
        except openai.APIStatusError as refusal:
            return refusal.response
        except openai.APIConnectionError as failure:
            if isinstance(failure.__cause__, httpx2.HTTPError):
                raise failure.__cause__ from None
            raise httpx2.TransportError("The connection failed.") from None
