"""A persona from a few answers, for an owner with no history."""

from yanshi_contracts.common.words import phrase
from yanshi_contracts.memory.distilling import Distilled, Interview, LeftOut
from yanshi_history.persona import catchphrases, drafting, habits
from yanshi_history.persona.claims import Claim
from yanshi_history.persona.corpus import Turn
from yanshi_history.persona.privacy import gives_private_details, looks_private
from yanshi_runtime.errors import BadInput

MOMENTS = (
    "在吗",
    "我今天被老板骂了，好烦",
    "我考过了！！",
    "你上次推荐的那家店太难吃了",
    "最近在忙啥",
    "我先睡了",
)
_MAX_ANSWER_CHARS = 300
_MAX_NAME_CHARS = 50


def from_answers(given: Interview) -> Distilled:
    answers = (given.called, given.nature, given.never, *given.replies)
    # A limit must be able to name what is to be kept secret.
    private = [each for each in answers if looks_private(each)]
    if given.never in private and not gives_private_details(given.never):
        private.remove(given.never)
    name, nature, never, *replies = (
        "" if each in private else each.strip()[:_MAX_ANSWER_CHARS] for each in answers
    )
    name = name[:_MAX_NAME_CHARS].strip()
    parts = [filter(None, map(str.strip, reply.split("/"))) for reply in replies]
    bubbles = [[("text", part) for part in reply] for reply in parts]
    if not (turns := [Turn("", 0, None, each) for each in bubbles if each]):
        raise BadInput("history.persona.no_answers")
    texts = habits.texts_of(turns)
    language, measured = drafting.language_of(texts), habits.measure(turns, None, {})
    drafted = drafting.draft(
        name,
        language,
        measured,
        habits.quirks(turns, catchphrases.find(turns, set(), {}).everywhere, set()),
        None,
    )
    own = {
        "aliases": (name,) if name else (),
        "limits": (*drafted.limits, never) if never else drafted.limits,
        "examples": tuple(texts[:30]),
    }
    described = [Claim(nature, is_voice=False, evidence=())] if nature else []
    return Distilled(
        draft=drafting.with_claims(drafted.model_copy(update=own), described),
        left_out=tuple(
            LeftOut.because(each, phrase("history.persona.left_out.looks_private"))
            for each in private
        ),
    )
