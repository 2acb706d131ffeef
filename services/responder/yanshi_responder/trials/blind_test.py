"""The blind test, as the responder's child process runs it."""

from yanshi_contracts.memory.distilling import BlindOffers, BlindTestAsk, BlindTested
from yanshi_history.tasks.archive import Archive
from yanshi_history.tasks.blind_test import BlindTest
from yanshi_history.tasks.input_files import Progress
from yanshi_responder.replies.prompt import reply_prompt
from yanshi_runtime.settings.root import Settings


def offers(settings: Settings, progress: Progress, account: str, ask: BlindTestAsk) -> BlindOffers:
    return BlindTest(Archive(settings, account, progress), ask).offers(reply_prompt)


def run(settings: Settings, progress: Progress, account: str, ask: BlindTestAsk) -> BlindTested:
    return BlindTest(Archive(settings, account, progress), ask).run(with_off=ask.off_chats)
