"""Has a model put a downloaded image or voice message into words."""

from yanshi_contracts.common.model_calls import TokensSpent, Usage, usage_of
from yanshi_contracts.ingest.messages import Kind, short_form
from yanshi_contracts.judge.turns import MayDescribe
from yanshi_runtime.database.jobs import Job
from yanshi_runtime.media import describing
from yanshi_runtime.models.client import Answer, ModelClient
from yanshi_runtime.service.context import ServiceContext
from yanshi_runtime.telemetry.logs import Log
from yanshi_runtime.text.incoming import cut

MAX_DESCRIPTION_CHARS = 1000

log = Log("yanshi.outbox")


class Describer:
    def __init__(self, context: ServiceContext) -> None:
        self._context = context
        self._vision = ModelClient(context.settings, "vision", context.clock)
        self._speech = ModelClient(context.settings, "speech", context.clock)
        context.hold(self._vision)
        context.hold(self._speech)

    async def describe(self, download: Job, data: bytes) -> tuple[str | None, TokensSpent | None]:
        """The message's new text, or None if the judge said no or the model failed."""
        place = {"account": download.account, "chat": download.chat}
        if (await self._context.bus.ask(MayDescribe(**place, sender=download.sender))).refusal:
            return None, None
        words, error, usage = None, "the model heard no words", tuple[Usage, ...]()
        try:
            if answer := await self._ask(download, data):
                words, error, usage = answer.text, answer.error or error, usage_of(answer.calls)
        except describing.TranscriptionFailed as failure:
            error = str(failure)
        key, now = f"{download.kind}/{download.id}/{download.fence}", self._context.clock.now()
        spent = TokensSpent(**place, key=key, at=now, usage=usage) if usage else None
        if not words:
            log.warning("description.failed", message=download.message, error=error)
            return None, spent
        return short_form(Kind(download.kind), cut(words, MAX_DESCRIPTION_CHARS)), spent

    async def _ask(self, download: Job, data: bytes) -> Answer | None:
        models = self._context.settings.models
        if download.kind == Kind.IMAGE and models.vision is not None:
            return await self._vision.ask(download.account, describing.image_prompt(data))
        if download.kind == Kind.VOICE and models.speech is not None:
            return await describing.transcribe(self._speech, download.account, data)
        return None
