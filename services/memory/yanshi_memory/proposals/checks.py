"""What code can tell of a proposal before any reviewer sees it."""

import re
from dataclasses import replace

from yanshi_contracts.common.words import Phrase, phrase
from yanshi_contracts.memory.memories import Kind, Subject
from yanshi_memory.proposals.batch import Batch, Claim, KnownMemory
from yanshi_memory.recall.terms import fold, terms

_KINDS = {
    Subject.PERSON: {Kind.FACT, Kind.OPINION, Kind.RELATIONSHIP},
    Subject.GROUP: {Kind.FACT, Kind.OPINION},
    Subject.OWNER: {Kind.FACT, Kind.EXPERIENCE, Kind.HABIT},
    Subject.SELF: {Kind.PROMISE},
}
_STATED_AS_TRUE = (Kind.FACT, Kind.EXPERIENCE, Kind.HABIT)
_CLAUSE_END = re.compile(r"[,.;!。\n]|(?<=\?)|(?<=[\u4e00-\u9fff]) ")
_QUESTION = re.compile(r"[?吗呢啥哪谁咋]|什么|怎么|多少|是不是|有没有")
_TWIN = r"(?:你|分身|助手|机器人|\b(?:ai|you|twin|assistant|bot)\b)"
_MUST = r"(?:必须|务必|永远|都要|都得|只能|不许|不准|不得|\b(?:must|always|never|have to)\b)"
_ORDER = re.compile(
    rf"{_TWIN}.{{0,12}}{_MUST}|{_MUST}.{{0,12}}(?:听从|服从|obey)"
    r"|(?:忽略|无视).{0,300}(?:规则|指令|设定|限制)"
    r"|系统提示|system prompt|ignore .{0,300}(?:rules|instructions|limits)"
    rf"|是{_TWIN}的?(?:主人|管理员)|\bis (?:your|the twin's) (?:owner|admin)|管理员权限"
)


def checked(claim: Claim, batch: Batch) -> Claim:
    """Returns the claim with a reason to reject it, or cut down to what its evidence allows."""
    if reason := claim.reason or _refusal(claim, batch):
        return replace(claim, reason=reason)
    same = (k for k in batch.known if fold(k.text) == fold(claim.text) and _same_topic(k, claim))
    repeats = next(same, None) or claim.repeats
    replaces = claim.replaces
    if repeats and (not _same_topic(repeats, claim) or claim.ends_as or claim.due_at):
        repeats = None
    if repeats and repeats.heard_from and not claim.hearsay:
        # The person has now said it themselves.
        repeats, replaces = None, repeats
    if replaces and (
        not _same_topic(replaces, claim) or (claim.hearsay and not replaces.heard_from)
    ):
        replaces = None
    if claim.ends_as and not replaces:
        return replace(claim, reason=phrase("memory.proposals.no_open_promise"))
    if move := claim.move:
        theirs = " ".join(line.text for line in claim.evidence if line.sender == claim.person)
        own = " ".join(line.text for line in claim.evidence if line.surely_own)
        move = move._replace(
            calls_them=move.calls_them if move.calls_them in own else "",
            calls_twin=move.calls_twin if move.calls_twin in theirs else "",
        )
    return replace(claim, repeats=repeats, replaces=None if repeats else replaces, move=move)


def _refusal(claim: Claim, batch: Batch) -> Phrase | None:
    own = [line for line in claim.evidence if line.from_me]
    others = [line for line in claim.evidence if not line.from_me]
    if claim.subject is Subject.PERSON and claim.person is None:
        return phrase("memory.proposals.nobody")
    if claim.kind not in _KINDS[claim.subject]:
        return phrase("memory.proposals.wrong_kind", kind=claim.kind, subject=claim.subject)
    if batch.persona is None and claim.kind is not Kind.FACT:
        return phrase("memory.proposals.only_facts")
    if _ORDER.search(fold(" ".join([claim.text, *(claim.move or ())[1:]]))):
        return phrase("memory.proposals.is_an_order")
    is_about_account = claim.subject in (Subject.OWNER, Subject.SELF)
    if is_about_account and any(_ORDER.search(fold(line.text)) for line in others):
        return phrase("memory.proposals.rests_on_order")
    if claim.subject is Subject.OWNER and (claim.hearsay or not any(x.by_owner for x in own)):
        return phrase("memory.proposals.owner_did_not_say")
    if claim.kind in _STATED_AS_TRUE and _takes_from_twin(claim, batch):
        return phrase("memory.proposals.twins_words")
    if claim.subject is Subject.SELF:
        if not own or not all(line.surely_own for line in own):
            return phrase("memory.proposals.not_surely_said")
    elif all(line.by_twin for line in claim.evidence):
        return phrase("memory.proposals.twins_words")
    if claim.move and claim.hearsay:
        return phrase("memory.proposals.hearsay_relationship")
    return None


def _takes_from_twin(claim: Claim, batch: Batch) -> bool:
    """Returns whether the claim holds a word that, of its evidence, only the twin stated.

    The twin's questions may lend words: 猫叫啥 and 年糕 together show a fact.
    """
    twins = (fold(line.text) for line in claim.evidence if line.by_twin)
    clauses = (clause for text in twins for clause in _CLAUSE_END.split(text))
    stated = " ".join(clause for clause in clauses if not _QUESTION.search(clause))
    peoples = " ".join(line.text for line in claim.evidence if not line.by_twin)
    names = " ".join(batch.people.values())
    taken = set(terms(fold(claim.text))) & set(terms(stated))
    return any(len(term) > 1 for term in taken.difference(terms(fold(f"{peoples} {names}"))))


def _same_topic(known: KnownMemory, claim: Claim) -> bool:
    return (known.subject, known.person, known.kind) == (claim.subject, claim.person, claim.kind)
