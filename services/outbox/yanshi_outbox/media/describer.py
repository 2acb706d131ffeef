"""Has a model put a downloaded image or voice message into words."""

from yanshi_contracts.common.model_calls import TokensSpent, Usage, usage_of
from yanshi_contracts.ingest.messages import Kind, short_form
from yanshi_contracts.judge.turns import MayDescribe
from yanshi_outbox.tables import DownloadRow
from yanshi_runtime.clock import Clock
from yanshi_runtime.media import describing
from yanshi_runtime.messaging.bus import Bus
from yanshi_runtime.models.client import Answer, ModelClient
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.telemetry.logs import Log
from yanshi_runtime.text.incoming import cut

MAX_DESCRIPTION_CHARS = 1000

log = Log("yanshi.outbox")


class Describer:
    def __init__(
        self,
        *,
        settings: Settings,
        clock: Clock,
        bus: Bus,
        vision: ModelClient,
        speech: ModelClient,
    ) -> None:
        self._settings = settings
        self._clock = clock
        self._bus = bus
        self._vision = vision
        self._speech = speech

    async def describe(
        self, download: DownloadRow, data: bytes
    ) -> tuple[str | None, TokensSpent | None]:
        """Returns the message's new text and its cost. A refusal or a failure gives no text."""
        place = {"account": download.account, "chat": download.chat}
        if (await self._bus.ask(MayDescribe(**place, sender=download.sender))).refusal:
            return None, None
        words, error, usage = None, "the model heard no words", tuple[Usage, ...]()
        try:
            if answer := await self._ask(download, data):
                words, error, usage = answer.text, answer.error or error, usage_of(answer.calls)
        except describing.TranscriptionFailed as failure:
            error = str(failure)
        key, now = f"{download.kind}/{download.id}/{download.fence}", self._clock.now()
        spent = TokensSpent(**place, key=key, at=now, usage=usage) if usage else None
        if not words:
            log.warning("description.failed", message=download.message, error=error)
            return None, spent
        return short_form(Kind(download.kind), cut(words, MAX_DESCRIPTION_CHARS)), spent

    async def _ask(self, download: DownloadRow, data: bytes) -> Answer | None:
        models = self._settings.models
        if download.kind == Kind.IMAGE and models.vision is not None:
            return await self._vision.ask(download.account, describing.image_prompt(data))
        if download.kind == Kind.VOICE and models.speech is not None:
            return await describing.transcribe(self._speech, download.account, data)
        return None
