"""The blind test, as the responder's child process runs it."""

from yanshi_contracts.distilling import BlindOffers, BlindTestAsk, BlindTested
from yanshi_responder.prompt import reply_prompt
from yanshi_runtime.settings.root import Settings
from yanshi_twin.work.archive import Archive
from yanshi_twin.work.blind_test import BlindTest
from yanshi_twin.work.given import Progress


def offers(settings: Settings, progress: Progress, account: str, ask: BlindTestAsk) -> BlindOffers:
    return BlindTest(Archive(settings, account, progress), ask).offers(reply_prompt)


def run(settings: Settings, progress: Progress, account: str, ask: BlindTestAsk) -> BlindTested:
    return BlindTest(Archive(settings, account, progress), ask).run(with_off=ask.off_chats)
